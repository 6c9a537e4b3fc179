package manifest

import (
	"path"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/weburl"
)

var assetExtensions = seq.Words(
	`.html .htm .js .mjs .cjs .css .map .wasm .webmanifest .png .jpg .jpeg .gif .svg .ico .webp .avif .bmp
	.woff .woff2 .ttf .otf .eot .mp3 .mp4 .webm .ogg .wav .m4a .mov`)

func safe(method string) bool {
	return method == "GET" || method == "HEAD" || method == "OPTIONS" || method == "TRACE"
}

func underAPI(path string) bool {
	return strings.HasPrefix(path, "/api/") || strings.HasPrefix(path, "/apis/")
}

// exchanged reports whether a record holds an answer, as a failed request or an upgrade does not.
func exchanged(r *capture.Record) bool {
	return r.Status >= 200 || r.Status <= 0 && len(r.Response.Bytes) > 0
}

func redirected(r *capture.Record) bool { return r.Status/100 == 3 && r.Status != 304 }

func empty(r *capture.Record) bool {
	return len(r.Response.Bytes) == 0 && r.Response.JSON == nil &&
		(r.Response.Recorded || r.Status == 204 || r.Response.ContentType == "")
}

// jsonLike judges a response by its content first, then by its label.
func jsonLike(r *capture.Record) bool {
	media := weburl.MediaType(r.Response.ContentType)
	if media == "application/json" || strings.HasPrefix(media, "application/") && strings.HasSuffix(media, "+json") {
		extension := path.Ext(r.Path)
		return extension != ".map" && extension != ".webmanifest"
	}
	structured := r.Response.JSON.Kind() >= jsontree.Array
	return (structured || media == "text/plain" || media == "text/markdown") && !assetPath(r.Path)
}

func assetPath(rawPath string) bool { return assetExtensions[strings.ToLower(path.Ext(rawPath))] }

func isHTML(r *capture.Record) bool {
	return strings.Contains(weburl.MediaType(r.Response.ContentType), "html") && r.Response.JSON == nil
}

// navigation reports whether the browser asked for a page and got one.
func navigation(r *capture.Record) bool {
	return isHTML(r) && strings.HasPrefix(r.Request.Header("Accept"), "text/html")
}

func pageOrAsset(r *capture.Record) bool {
	media := weburl.MediaType(r.Response.ContentType)
	marks := []string{"html", "script", "css", "wasm", "image/", "font", "audio/", "video/"}
	return assetPath(r.Path) || seq.Some(marks, func(mark string) bool { return strings.Contains(media, mark) })
}
