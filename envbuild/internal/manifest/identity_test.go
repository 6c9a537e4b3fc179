package manifest

import "testing"

func TestObservedIdentity(t *testing.T) {
	for _, c := range []struct{ name, script, want string }{
		{"a name in two parts", `
			GET /api/v2/wines/search -> 200 [{"id":1,"label":"x","name":"syrah","maker":{"login":"vera"}},{"id":2,"name":"rioja","maker":{"login":"ines"}}]
			GET /api/v2/wines/vera/syrah -> 200 {"id":1,"name":"syrah","full_name":"vera/syrah","maker":{"login":"vera"}}
			GET /api/v2/wines/ines/rioja/notes -> 200 []
			GET /api/v2/wines/vera/unheard-of -> 404 {}
			GET /api/v2/wines/nobody/nothing/notes -> 404 {}
			PUT /api/v2/cellar/kept/vera/syrah -> 204`,
			"GET /api/v2/wines/search; GET /api/v2/wines/{maker}/{wine}; GET /api/v2/wines/{maker}/{wine}/notes; " +
				"PUT /api/v2/cellar/kept/{maker}/{wine}"},
		{"one value only", `
			GET /api/teams -> 200 [{"slug":"kestrel"}]
			GET /api/teams/kestrel/players -> 200 [{"id":4}]`,
			"GET /api/teams; GET /api/teams/{team}/players"},
		{"a name that only a create made, and lone writes", `
			GET /ships/aurora -> 200 {"name":"aurora"}
			POST /ships {"name":"borealis"} -> 201
			PATCH /ships/borealis {"crew":3} -> 204
			DELETE /ships/corona -> 204`,
			"DELETE,GET,PATCH /ships/{ship}; POST /ships"},
		{"constants that data spells too", `
			GET /api/0/boards -> 200 [{"slug":"count"},{"slug":"search"},{"slug":"comments"},{"slug":"roadmap"},{"slug":"archive"},{"slug":"cards"},{"slug":"boards"},{"slug":"velocity"}]
			GET /api/0/boards/roadmap -> 200 {"slug":"roadmap","size":0}
			GET /api/0/boards/count -> 200 {"count":6}
			GET /api/0/boards/search?q=search -> 200 [{"slug":"search"}]
			GET /api/0/boards/comments -> 200 [{"id":0}]
			GET /api/0/boards/velocity -> 200 {"perWeek":3}
			POST /api/0/boards/archive -> 204
			GET /api/0/boards/roadmap/cards -> 200 []
			GET /api/0/boards/roadmap/cards/7 -> 200 {"id":7}
			GET /api/0/users -> 200 [{"login":"me"},{"login":"admin"}]
			GET /api/0/users/me -> 200 {"login":"admin"}
			GET /api/0/users/admin -> 200 {"login":"admin"}`,
			"GET /api/0/boards; GET /api/0/boards/comments; GET /api/0/boards/count; GET /api/0/boards/search; GET " +
				"/api/0/boards/velocity; POST /api/0/boards/archive; GET /api/0/boards/{board}; GET " +
				"/api/0/boards/{board}/cards; GET /api/0/boards/{board}/cards/{numeric}; GET /api/0/users; " +
				"GET /api/0/users/me; GET /api/0/users/{user}"},
		{"versions", `
			GET /rest/api/2/bugs/1 -> 200 {"id":1,"rank":2}
			GET /rest/api/3/sprints -> 200 [{"id":3}]
			GET /api/2.0/runs -> 200 [{"name":"2.0"}]
			GET /2010-04-01/calls -> 200 []
			GET /api/releases/v1.2 -> 200 {"tag_name":"v1.2"}`,
			"GET /rest/api/2/bugs/{numeric}; GET /rest/api/3/sprints; GET /api/2.0/runs; GET /2010-04-01/calls; " +
				"GET /api/releases/{release}"},
		{"words beside numbers", `
			GET /api/bugs -> 200 [{"id":1,"name":"stale"},{"id":2,"name":"notes"}]
			GET /api/bugs/1 -> 200 {"id":1,"name":"stale"}
			GET /api/bugs/stale -> 200 [{"id":1,"name":"stale"}, {"id":3,"name":"x"}]
			DELETE /api/bugs/resolved -> 204
			GET /api/bugs/abc -> 400 {}`,
			"GET /api/bugs; GET /api/bugs/stale; DELETE /api/bugs/resolved; GET /api/bugs/{numeric}"},
		{"a number or a name", `
			GET /api/farms/4 -> 200 {"id":4,"slug":"elm"}
			GET /api/farms/oak -> 200 {"id":5,"slug":"oak"}`,
			"GET /api/farms/{farm_id}"},
		{"verbs under a plural", `
			POST /api/jobs/log-line {"id":"a"} -> 200 {}
			POST /api/jobs/set-tag {"key":"set-tag"} -> 200 {}
			POST /api/jobs/re-run {"id":"a"} -> 200 {}
			POST /api/jobs:list -> 200 {}
			POST /api/jobs:destroy -> 200 {}
			GET /api/oauth2callback -> 200 {}`,
			"POST /api/jobs/log-line; POST /api/jobs/set-tag; POST /api/jobs/re-run; POST /api/jobs:list; " +
				"POST /api/jobs:destroy; GET /api/oauth2callback"},
		{"ids that the client chooses", `
			PUT /v1/flags/dark-mode {"on":true} -> 201 {"on":true}
			GET /v1/flags/dark-mode -> 200 {"on":true}
			PUT /v1/flags/beta {"on":false} -> 200 {"on":false}
			PUT /v1/kv/colour "red" -> 204
			DELETE /v1/kv/colour -> 204
			PUT /v1/kv/size "big" -> 201
			PUT /v1/account/avatar {} -> 201
			PUT /v1/settings/theme {"dark":true} -> 200 {"dark":true}`,
			"GET,PUT /v1/flags/{flag}; DELETE,PUT /v1/kv/{id}; PUT /v1/account/avatar; PUT /v1/settings/theme"},
		{"tokens, prefixed ids and addresses", `
			GET /v1/links -> 200 {"items":[{"id":"xkqzv"},{"id":"A9f"},{"id":"48213"}]}
			DELETE /v1/links/xkqzv -> 204
			GET /v1/links/A9f/visits -> 200 []
			GET /v1/links/48213/visits -> 200 []
			GET /v1/customers/cus_9s6XKz -> 200 {"id":"cus_9s6XKz"}
			DELETE /v1/customers/cus_Nffr4e -> 200 {}
			GET /v1/subscriber/ana%40mail.test -> 200 {"email":"ana@mail.test"}
			DELETE /v1/subscriber/bo@mail.test -> 204
			GET /v1/browse/OPS-12 -> 200 {"key":"OPS-12"}`,
			"GET /v1/links; DELETE /v1/links/{link_id}; GET /v1/links/{link_id}/visits; " +
				"DELETE,GET /v1/customers/{customer_id}; DELETE,GET /v1/subscriber/{email}; GET /v1/browse/{key}"},
		{"bare lists and maps of names", `
			GET /api/queues -> 200 ["mail","thumbs"]
			DELETE /api/queues/thumbs -> 204
			GET /api/zone -> 200 {"north":{"heat":1,"fan":2},"south":{"heat":3,"fan":1}}
			GET /api/zone/north -> 200 {"heat":1,"fan":2}`,
			"GET /api/queues; DELETE /api/queues/{queue}; GET /api/zone; GET /api/zone/{id}"},
		{"names at the root", `
			GET /_all -> 200 ["recipes","wines"]
			GET /recipes -> 200 {"db_name":"recipes"}
			GET /recipes/_docs -> 200 {"rows":[{"id":"soup"},{"id":"stew"}]}
			GET /recipes/soup -> 200 {"_id":"soup"}
			DELETE /recipes/stew -> 200 {"ok":true}
			GET /wines/_docs -> 200 {"rows":[]}
			GET /absent -> 404 {}`,
			"GET /_all; GET /{db_name}; GET /{db_name}/_docs; DELETE,GET /{db_name}/{id}"},
		{"resource names and custom verbs", `
			GET /v1/shelves -> 200 {"shelves":[{"name":"shelves/poetry"},{"name":"shelves/maps"}]}
			GET /v1/shelves/poetry -> 200 {"name":"shelves/poetry"}
			GET /v1/shelves/poetry/books/odes -> 200 {"name":"shelves/poetry/books/odes"}
			POST /v1/shelves/maps:dust -> 200 {}`,
			"GET /v1/shelves; GET /v1/shelves/{shelf}; GET /v1/shelves/{shelf}/books/{book}; " +
				"POST /v1/shelves/{shelf}:dust"},
		{"a format after the id", `
			GET /tickets.json -> 200 {"tickets":[{"id":1}]}
			GET /tickets/1.json -> 200 {"ticket":{"id":1}}
			GET /areas/garden.json -> 200 {"area":{"identifier":"garden"}}
			GET /areas/garden/tickets.json -> 200 {"tickets":[]}
			GET /areas/nowhere.json -> 404`,
			"GET /tickets.json; GET /tickets/{numeric}.json; GET /areas/{area}.json; GET /areas/{area}/tickets.json"},
		{"an answer that repeats its route", `
			GET /notes -> 200 {"path":"/notes","name":"notes","data":[{"id":1}]}
			GET /notes/1 -> 200 {"path":"/notes/1","data":{"id":1}}
			POST /notes/1/done -> 200 {"data":{"id":1,"column":"done"}}
			GET /system/health -> 200 {"name":"health"}`,
			"GET /notes; GET /notes/{numeric}; POST /notes/{numeric}/done; GET /system/health"},
		{"filters are not names", `
			GET /api/chores/today -> 200 {"items":[{"id":1}]}
			GET /api/chores/overdue -> 200 {"items":[{"id":2}]}
			GET /api/chores/someday -> 200 {"items":[]}
			GET /api/cities/oslo/weather -> 200 {"heat":1}
			GET /api/cities/lima/weather -> 200 {"heat":2}`,
			"GET /api/chores/today; GET /api/chores/overdue; GET /api/chores/someday; GET /api/cities/{city}/weather"},
		{"tables keep their own tools", `
			GET /api/tables/birds -> 200 {"name":"birds"}
			GET /api/tables/birds/rows -> 200 {"items":[{"id":"a1b2c3","table_name":"birds","wings":2,"song":"x"}]}
			GET /api/tables/fish/rows -> 200 {"items":[{"id":"d4e5f6","table_name":"fish","fins":5,"depth":3}]}
			DELETE /api/tables/fish/rows/d4e5f6 -> 204`,
			"GET /api/tables/{table}; GET /api/tables/birds/rows; GET /api/tables/fish/rows; " +
				"DELETE /api/tables/fish/rows/{row_id}"},
		{"file paths", `
			GET /api/drive -> 200 {"path":"","entries":[{"path":"docs"},{"path":"a.txt"}]}
			GET /api/drive/docs/ -> 200 {"path":"docs","entries":[{"path":"docs/2031"},{"path":"docs/b.json"}]}
			GET /api/drive/docs/2031/may/c%20d.txt -> 200 {"path":"docs/2031/may/c d.txt","entries":null}
			GET /api/drive/docs/b.json/revisions -> 200 [{"id":"first"}]
			DELETE /api/drive/docs/b.json/revisions/first -> 204
			PUT /api/drive/docs/unlisted -> 204
			GET /api/drive/docs.json -> 404 gone
			GET /api/drive/search?q=a -> 200 []`,
			"GET,PUT /api/drive/{path*}; GET /api/drive/{path*}/revisions; " +
				"DELETE /api/drive/{path*}/revisions/{revision_id}; GET /api/drive/search"},
		{"file paths that no answer shows", `
			GET /api/raw/a.txt -> 200 hello
			GET /api/raw/src/lib/b.go -> 200 package`,
			"GET /api/raw/{path*}"},
		{"names with slashes", `
			GET /api/branches -> 200 [{"name":"main"},{"name":"fix/typo"}]
			GET /api/branches/main -> 200 {"name":"main"}
			GET /api/branches/fix/typo -> 200 {"name":"fix/typo"}
			GET /api/apps/core%2Fweb -> 200 {"path":"core/web"}`,
			"GET /api/branches; GET /api/branches/{name*}; GET /api/apps/{app}"},
		{"names that only the things below them show", `
			GET /_cat -> 200 [{"index":"owls"},{"index":"bats"}]
			GET /owls/_doc/1 -> 200 {"_index":"owls","_id":"1"}
			GET /bats/_doc/2 -> 200 {"_index":"bats","_id":"2"}
			GET /elks/_doc/3 -> 404 {}
			GET /api/pipes/%2F/hot -> 200 {"name":"hot","house":"/"}
			GET /api/pipes/barn/cold -> 200 {"name":"cold","house":"barn"}
			GET /api/homes/shopping/lists -> 200 {"items":[{"name":"Shopping"},{"name":"Tools"}]}`,
			"GET /_cat; GET /{index}/_doc/{numeric}; GET /api/pipes/{house}/{pipe}; GET /api/homes/shopping/lists"},
		{"a tree that is listed a level at a time", `
			GET /v1/index -> 200 {"keys":["app/","motd"]}
			GET /v1/index?under=app -> 200 {"keys":["mail"]}
			GET /v1/safe/motd -> 200 {"value":1}
			GET /v1/safe/app/mail -> 200 {"value":2}
			PUT /v1/safe/new/thing -> 204`,
			"GET /v1/index; GET,PUT /v1/safe/{path*}"},
		{"names with slashes before a route", `
			GET /v2/_catalog -> 200 {"images":["moss","lib/fern"]}
			GET /v2/moss/tags/list -> 200 {"name":"moss"}
			GET /v2/lib/fern/tags/list -> 200 {"name":"lib/fern"}`,
			"GET /v2/_catalog; GET /v2/{name*}/tags/list"},
		{"final slashes", `
			GET /api/pets -> 301
			GET /api/pets/ -> 200 [{"slug":"rex"}]
			GET /api/pets/rex/ -> 200 {"slug":"rex"}
			GET /api/pets/tom -> 404 <h1>Not found</h1>`,
			"GET /api/pets/; GET /api/pets/{pet}/"},
	} {
		t.Run(c.name, func(t *testing.T) {
			wantRoutes(t, build(t, script(c.script), OptInRules()...), c.want)
		})
	}
}
