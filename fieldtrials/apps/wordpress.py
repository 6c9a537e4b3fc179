"""WordPress's REST API: totals in headers, rendered members, slugs, term counts, the trash and form bodies."""

from base64 import b64encode
from collections.abc import Mapping

from ..harness.databases import MariaDB
from ..harness.steps import Json, Step, delete, get, patch, post
from ..harness.trial import Trial

CONFIG = """<?php
define('DB_NAME', 'trial');
define('DB_USER', 'trial');
define('DB_PASSWORD', '');
define('DB_HOST', '127.0.0.1:{database_port}');
define('DB_CHARSET', 'utf8mb4');
define('WP_HOME', 'http://127.0.0.1:{port}');
define('WP_SITEURL', WP_HOME);
define('WP_ENVIRONMENT_TYPE', 'local');
define('WP_HTTP_BLOCK_EXTERNAL', true);
define('AUTOMATIC_UPDATER_DISABLED', true);
define('DISABLE_WP_CRON', true);
defined('ABSPATH') || define('ABSPATH', __DIR__ . '/');
$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
"""
INSTALLER = """<?php
define('WP_INSTALLING', true);
function wp_new_blog_notification() {}
require 'wp-load.php';
require 'wp-admin/includes/upgrade.php';
add_filter('pre_http_request', fn() => new WP_Error('offline'));
wp_install('Coast Walks', 'editor', 'editor@example.test', false, '', 'invented-password');
foreach ([1, 2, 3] as $sample) wp_delete_post($sample, true);
update_option('permalink_structure', '/%postname%/');
update_option('show_avatars', 0);
update_option('comments_notify', 0);
update_option('moderation_notify', 0);
echo WP_Application_Passwords::create_new_application_password(1, ['name' => 'trial'])[0];
"""
POSTS, CATEGORIES, TAGS, COMMENTS = (f"/wp-json/wp/v2/{name}" for name in ("posts", "categories", "tags", "comments"))
ARTICLES = [
    ("cliff", "Cliff path in March", "Gorse and wind all day.", "publish", "03-14", "routes", ["windy", "long"]),
    ("boots", "Boots that last", "Leather beats mesh on shingle.", "publish", "01-09", "gear", []),
    ("tide", "Reading a tide table", "Cross the sands on the ebb.", "publish", "05-02", "safety", ["tides"]),
    ("marsh", "Salt marsh loop", "Flat, muddy and full of birds.", "publish", "06-21", "routes", ["tides", "family"]),
    ("flask", "A better flask", "Tea stays hot in the wind.", "publish", "02-17", "gear", ["windy"]),
    ("dunes", "Dunes with children", "Short legs, soft sands.", "publish", "08-05", "routes", ["family"]),
    ("fog", "Walking in fog", "Trust the compass.", "draft", "09-12", "safety", []),
    ("light", "Lighthouse to harbour", "Twenty miles of birds.", "publish", "10-01", "routes", ["long"]),
]
REMARKS = [
    ("cliff", "Was the stile mended?", "04-01"),
    ("cliff", "Lovely in April too.", "04-20"),
    ("boots", "Mine split in a year.", "02-02"),
    ("marsh", "Saw a spoonbill.", "07-03"),
    ("tide", "Very clear.", "05-09"),
]


def ids(*keys: str) -> list[str]:
    return [f"${{{key}}}" for key in keys]


def article(title: str, text: str, status: str, day: str, category: str, tags: list[str]) -> Step:
    return post(
        POSTS,
        {
            "title": title,
            "content": text,
            "status": status,
            "date": f"2025-{day}T09:00:00",
            "categories": ids(category),
            "tags": ids(*tags),
        },
    )


def remark(on: str, text: str, day: str, **members: Json) -> Step:
    return post(COMMENTS, {"post": f"${{{on}}}", "content": text, "date": f"2025-{day}T18:30:00", **members})


class App(Trial):
    port = 4316

    def install(self) -> None:
        self.apt("wordpress", "php-cli", "php-mysql", "mariadb-server")

    def start(self) -> None:
        self.database = database = MariaDB(self)
        site = self.scratch / "site"
        self.run("cp", "-rL", "/usr/share/wordpress", site)
        (site / "wp-config.php").write_text(CONFIG.format(port=self.port, database_port=database.port))
        password = self.run("php", stdin=INSTALLER, cwd=site)
        self.credentials = {"Authorization": "Basic " + b64encode(f"editor:{password}".encode()).decode()}
        self.serve(self.port, "php", "-d", "opcache.enable_cli=1", "-S", f"127.0.0.1:{self.port}", cwd=site)

    def seed(self) -> list[Step]:
        return [
            *(post(CATEGORIES, {"name": key.title()}).save(**{key: "/id"}) for key in ("routes", "gear", "safety")),
            post(CATEGORIES, {"name": "Islands", "parent": "${routes}", "description": "By ferry"}).save(islands="/id"),
            *(post(TAGS, {"name": key}).save(**{key: "/id"}) for key in ("windy", "long", "tides", "family", "night")),
            *(article(*row[1:]).save(**{row[0]: "/id"}) for row in ARTICLES),
            *(remark(*row).save(**{f"remark{number}": "/id"}) for number, row in enumerate(REMARKS, 1)),
        ]

    def session(self) -> list[Step]:
        return [
            get("/wp-json/wp/v2/users/me"),
            get(POSTS),
            get(POSTS, status="draft"),
            get(CATEGORIES),
            get(TAGS),
            get(COMMENTS),
            get(POSTS + "/${cliff}"),
            get(POSTS + "/${fog}"),
            get(POSTS + "/${boots}"),
            get(CATEGORIES + "/${routes}"),
            get(TAGS + "/${windy}"),
            get(COMMENTS + "/${remark1}"),
            get(POSTS, per_page=3),
            get(POSTS, per_page=3, page=2),
            get(POSTS, per_page=2, offset=3),
            get(POSTS, orderby="title", order="asc"),
            get(POSTS, orderby="id", order="desc"),
            get(POSTS, search="birds"),
            get(POSTS, categories="${gear}"),
            get(POSTS, tags="${tides}"),
            get(POSTS, tags="${long},${family}"),
            get(POSTS, slug="a-better-flask"),
            get(POSTS, include="${tide},${dunes}"),
            get(POSTS, exclude="${cliff},${light}"),
            get(POSTS, after="2025-06-01T00:00:00"),
            get(POSTS, before="2025-03-01T00:00:00"),
            get(POSTS, _fields="id,title,slug"),
            get(POSTS + "/${marsh}", _fields="id,tags"),
            get(CATEGORIES, parent="${routes}"),
            get(CATEGORIES, hide_empty="true"),
            get(TAGS, orderby="name", order="desc"),
            get(TAGS, search="i"),
            get(TAGS, post="${cliff}"),
            get(COMMENTS, post="${cliff}"),
            get(COMMENTS, order="asc", per_page=2),
            post(CATEGORIES, {"name": "Food Stops", "description": "Cafés and inns"}).save(c="/id"),
            get(CATEGORIES + "/${c}"),
            post(CATEGORIES, {"name": "Rain Wear", "parent": "${gear}"}).form().save(d="/id"),
            get(CATEGORIES),
            post(TAGS, {"name": "Dog Friendly"}).form().save(t="/id"),
            get(TAGS + "/${t}"),
            post(TAGS, {"name": "steep", "description": "Hard on knees"}).save(u="/id"),
            get(TAGS),
            article("Crab rolls at the quay", "Worth the queue.", "publish", "11-03", "c", ["t"]).save(p="/id"),
            get(POSTS + "/${p}"),
            get(POSTS),
            get(CATEGORIES),
            get(TAGS),
            article("Winter gloves", "Two pairs are better.", "draft", "11-10", "gear", []).save(q="/id"),
            get(POSTS + "/${q}"),
            get(POSTS, status="draft"),
            post(
                POSTS,
                {
                    "title": "Ferry times",
                    "content": "Hourly in summer.",
                    "status": "publish",
                    "date": "2025-04-04T09:00:00",
                },
            )
            .form()
            .save(r="/id"),
            get(POSTS + "/${r}"),
            patch(POSTS + "/${p}", {"title": "Crab rolls on the quay"}),
            get(POSTS + "/${p}"),
            patch(POSTS + "/${q}", {"status": "publish"}),
            get(POSTS, categories="${gear}"),
            get(CATEGORIES + "/${gear}"),
            patch(POSTS + "/${boots}", {"tags": ids("long", "u"), "content": "Leather wins."}),
            get(POSTS + "/${boots}"),
            get(TAGS),
            post(POSTS + "/${tide}", {"excerpt": "Mind the flood."}).form(),
            get(POSTS + "/${tide}"),
            patch(POSTS + "/${dunes}", {"categories": ids("islands")}),
            get(CATEGORIES),
            patch(CATEGORIES + "/${c}", {"name": "Food"}),
            get(CATEGORIES + "/${c}"),
            patch(TAGS + "/${night}", {"description": "Bring a torch"}),
            get(TAGS + "/${night}"),
            remark("p", "Shut on Mondays.", "11-05").save(m="/id"),
            get(COMMENTS + "/${m}"),
            remark("cliff", "Yes, last week.", "04-03", parent="${remark1}").save(n="/id"),
            get(COMMENTS, post="${cliff}"),
            patch(COMMENTS + "/${m}", {"content": "Shut on Tuesdays."}),
            get(COMMENTS),
            delete(COMMENTS + "/${remark3}"),
            get(COMMENTS + "/${remark3}"),
            delete(COMMENTS + "/${n}?force=true"),
            get(COMMENTS + "/${n}").fails(),
            get(COMMENTS),
            delete(POSTS + "/${flask}"),
            get(POSTS + "/${flask}"),
            get(POSTS),
            get(POSTS, status="trash"),
            get(TAGS + "/${windy}"),
            delete(POSTS + "/${flask}").fails(),
            patch(POSTS + "/${flask}", {"status": "publish"}),
            get(POSTS, status="trash"),
            delete(POSTS + "/${p}?force=true"),
            get(POSTS + "/${p}").fails(),
            get(COMMENTS),
            get(CATEGORIES),
            delete(TAGS + "/${long}?force=true"),
            get(TAGS),
            get(POSTS + "/${cliff}"),
            get(TAGS + "/${long}").fails(),
            delete(CATEGORIES + "/${d}?force=true"),
            get(CATEGORIES),
            get(CATEGORIES + "/${d}").fails(),
            get(f"{POSTS}/900").fails(),
            patch(f"{POSTS}/901", {"title": "None"}).fails(),
            delete(TAGS + "/${night}").fails(),
            post(TAGS, {"name": "tides"}).fails(),
            post(CATEGORIES, {"description": "No name"}).fails(),
            post(POSTS, {"title": "Odd", "status": "lost"}).fails(),
            get(POSTS, per_page=500).fails(),
            get(POSTS, page=9).fails(),
            get(POSTS),
        ]

    def episodes(self) -> Mapping[str, list[list[Step]]]:
        return {
            "read": [
                [
                    get(POSTS + "/${light}"),
                    get(POSTS + "/${tide}"),
                    get(CATEGORIES + "/${islands}"),
                    get(TAGS + "/${family}"),
                    get(COMMENTS + "/${remark4}"),
                ],
                [
                    get(POSTS + "/${dunes}", _fields="id,slug,categories"),
                    get(CATEGORIES + "/${safety}"),
                    get(TAGS, post="${marsh}"),
                    get(COMMENTS, post="${boots}"),
                    get(POSTS, slug="salt-marsh-loop"),
                ],
            ],
            "query": [
                [
                    get(POSTS, categories="${routes}"),
                    get(POSTS, tags="${windy}"),
                    get(POSTS, search="sands"),
                    get(POSTS, after="2025-03-01T00:00:00", before="2025-07-01T00:00:00"),
                    get(POSTS, include="${boots},${light}"),
                    get(POSTS, categories="${routes}", exclude="${marsh}", _fields="id,title"),
                ],
                [
                    get(POSTS, per_page=2, page=3),
                    get(POSTS, orderby="title", order="desc", per_page=4),
                    get(POSTS, offset=5, per_page=5),
                    get(POSTS, orderby="id", order="asc", _fields="id,date"),
                    get(POSTS, order="asc", per_page=1),
                    get(POSTS, search="volcano"),
                ],
                [
                    get(TAGS, search="ng"),
                    get(TAGS, hide_empty="true"),
                    get(CATEGORIES, orderby="name", order="desc"),
                    get(CATEGORIES, parent=0),
                    get(COMMENTS, per_page=2, page=2),
                    get(COMMENTS, post="${cliff}", order="asc"),
                ],
            ],
            "error": [
                [
                    get(f"{POSTS}/444").fails(),
                    get(f"{TAGS}/445").fails(),
                    get(f"{CATEGORIES}/446").fails(),
                    get(f"{COMMENTS}/447").fails(),
                    patch(f"{POSTS}/448", {"title": "Gone"}).fails(),
                    get(POSTS, page=4, per_page=5).fails(),
                ],
                [
                    post(TAGS, {"name": "family"}).fails(),
                    post(CATEGORIES, {"parent": "${gear}"}).fails(),
                    post(POSTS, {"title": "Later", "status": "someday"}).fails(),
                    delete(TAGS + "/${windy}").fails(),
                    get(POSTS, per_page=101).fails(),
                    get(TAGS),
                ],
            ],
            "crud": [
                [
                    article("Seal spotting", "Keep well back.", "publish", "11-20", "routes", ["family"]).save(x="/id"),
                    get(POSTS + "/${x}"),
                    patch(POSTS + "/${x}", {"content": "Keep dogs back."}),
                    get(POSTS, per_page=2),
                    delete(POSTS + "/${x}?force=true"),
                    get(POSTS + "/${x}").fails(),
                    get(POSTS, per_page=2),
                ],
                [
                    post(TAGS, {"name": "Rock Pools"}).save(x="/id"),
                    get(TAGS + "/${x}"),
                    patch(TAGS + "/${x}", {"description": "At low water"}),
                    post(TAGS, {"name": "Rock Pools"}).fails(),
                    get(TAGS),
                    delete(TAGS + "/${x}?force=true"),
                    get(TAGS + "/${x}").fails(),
                ],
                [
                    delete(POSTS + "/${dunes}"),
                    get(POSTS, _fields="id,status"),
                    get(POSTS, status="trash"),
                    delete(POSTS + "/${dunes}").fails(),
                    patch(POSTS + "/${dunes}", {"status": "publish"}),
                    get(POSTS + "/${dunes}"),
                ],
                [
                    post(CATEGORIES, {"name": "Tidal Islands", "parent": "${routes}"}).save(x="/id"),
                    get(CATEGORIES, parent="${routes}"),
                    patch(CATEGORIES + "/${x}", {"name": "Causeways"}),
                    get(CATEGORIES + "/${x}"),
                    delete(CATEGORIES + "/${islands}?force=true"),
                    get(CATEGORIES),
                ],
                [
                    remark("light", "Took us two days.", "10-09").save(x="/id"),
                    patch(COMMENTS + "/${x}", {"content": "Took us three days."}),
                    get(COMMENTS, post="${light}"),
                    delete(COMMENTS + "/${remark5}"),
                    delete(COMMENTS + "/${x}?force=true"),
                    get(COMMENTS),
                ],
            ],
            "relation": [
                [
                    post(CATEGORIES, {"name": "History"}).save(x="/id"),
                    post(TAGS, {"name": "ruins"}).save(y="/id"),
                    article(
                        "The drowned chapel", "Seen at spring tides.", "publish", "07-15", "x", ["y", "tides"]
                    ).save(z="/id"),
                    get(CATEGORIES + "/${x}"),
                    get(TAGS, post="${z}"),
                    get(POSTS, tags="${tides}", _fields="id,title"),
                    get(POSTS, categories="${x}"),
                ],
                [
                    patch(POSTS + "/${fog}", {"status": "publish"}),
                    get(CATEGORIES + "/${safety}"),
                    get(POSTS, status="draft"),
                    patch(POSTS + "/${fog}", {"tags": ids("night")}),
                    get(TAGS + "/${night}"),
                    get(POSTS, categories="${safety}"),
                ],
                [
                    delete(TAGS + "/${family}?force=true"),
                    get(POSTS + "/${marsh}"),
                    get(POSTS, _fields="id,tags"),
                    patch(POSTS + "/${flask}", {"categories": ids("safety")}),
                    get(CATEGORIES),
                    get(POSTS, categories="${gear}"),
                ],
                [
                    remark("marsh", "Two of them today.", "07-08", parent="${remark4}").save(x="/id"),
                    get(COMMENTS, post="${marsh}"),
                    delete(POSTS + "/${marsh}?force=true"),
                    get(COMMENTS + "/${x}").fails(),
                    get(COMMENTS),
                    get(TAGS),
                ],
            ],
        }
