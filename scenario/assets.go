package scenario

import (
	"net/http"
	"regexp"
	"strings"

	"github.com/chromedp/cdproto/network"
)

// assetTypes are what a page loads to draw itself. No record holds their bodies.
var assetTypes = []network.ResourceType{network.ResourceTypeImage, network.ResourceTypeFont, network.ResourceTypeMedia,
	network.ResourceTypeScript, network.ResourceTypeStylesheet}

var assetFile = regexp.MustCompile(`^[^?]*\.(m?js|css|wasm|svg|png|woff2?)(\?|$)`)

// loadsAsset also counts an asset that a script fetches, as editors and workers do, unless it is from the API.
func (t *transaction) loadsAsset(mediaType string) bool {
	fetched := t.method == http.MethodGet && !t.scripted && assetFile.MatchString(t.url) &&
		!strings.Contains(t.url, "/api/")
	return (t.asset || fetched) && !strings.Contains(mediaType, "json")
}
