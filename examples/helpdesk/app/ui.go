package app

import (
	"embed"
	"net/http"
	"path"
)

//go:embed ui
var ui embed.FS

// addFrontEnd serves the page, under each of its addresses, and the files that it loads.
func addFrontEnd(mux *http.ServeMux) {
	file := func(w http.ResponseWriter, r *http.Request, name string) {
		types := map[string]string{".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
		w.Header().Set("Content-Type", types[path.Ext(name)])
		http.ServeFileFS(w, r, ui, "ui/"+name)
	}
	page := func(w http.ResponseWriter, r *http.Request) { file(w, r, "index.html") }
	mux.HandleFunc("GET /{$}", page)
	mux.HandleFunc("GET /tickets/{id}", page)
	mux.HandleFunc("GET /assets/{name}", func(w http.ResponseWriter, r *http.Request) {
		file(w, r, r.PathValue("name"))
	})
}
