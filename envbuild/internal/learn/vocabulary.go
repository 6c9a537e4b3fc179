package learn

import (
	"strings"

	"github.com/rea-env/rea/envbuild/internal/interp"
	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/jsontree"
)

// These are the conventions that break ties. None of them overrides what a recording shows.
var (
	idWords       = words.NewSet("id uuid uid guid pk sid gid oid")
	naturalKeys   = words.NewSet("path key slug identifier code name username login handle email title label alias symbol sku isbn hash sha token url href")
	opaqueWords   = words.NewSet("hash sha token url href")
	valueWords    = words.NewSet("input value given received")
	linkWords     = words.NewSet("rel href uri")
	slugWords     = words.NewSet("slug identifier")
	affectedWords = words.NewSet("updated deleted affected modified changed created inserted removed")
	lengthWords   = words.NewSet("character length short long")
	titleWords    = words.NewSet("name title subject label summary login username")
	proseWords    = words.NewSet("body content description text note message")
	personNouns   = words.NewSet("user member person people account author")
	personRoles   = words.NewSet("owner author assignee creator reporter lead manager by editor reviewer")
	createdWords  = words.NewSet("created creation create added inserted joined ctime")
	updatedWords  = words.NewSet("updated update modified modification changed edited mtime")
	counterWords  = words.NewSet("number index version position order sequence seq rank iid num weight sort")
	envelopeWords = words.NewSet("message error code status data path detail description name type title")
	hiddenWords   = words.NewSet("deleted archived trashed hidden active enabled disabled closed draft published")
	signInWords   = words.NewSet("login signin auth authenticate token session")
	passwordWords = words.NewSet("password passwd passphrase")
	statusWords   = words.NewSet("status state stage lifecycle type kind")

	createVerbs  = words.NewSet("create add new insert import register upload copy clone duplicate")
	updateVerbs  = words.NewSet("update edit patch modify rename move close open reopen restore archive toggle mark assign")
	deleteVerbs  = words.NewSet("delete remove destroy purge erase trash drop")
	toggleWords  = words.NewSet("toggle flip switch")
	copyWords    = words.NewSet("copy from source template clone")
	attachVerbs  = words.NewSet("attach append link log put tag grant")
	generalVerbs = words.NewSet("update edit patch modify save")
	// routeFiller names no kind of thing.
	routeFiller = words.NewSet("api rest v1 v2 v3 get all list search query filter find by id my data result results item items " +
		"node nodes edge edges record rows value values hit hits payload response info object objects json count paginate set " +
		"create add new update edit patch delete remove bulk batch embedded expand previous deleted")

	// thingWords are filler in an envelope, but may be all that a route calls its entities.
	thingWords = words.NewSet("item record node row value object edge result")

	limitNames  = words.NewSet("limit per_page page_size max_results max size count first take top rows length page_limit max_items max_count n num")
	limitWords  = words.NewSet("limit per_page page_size max_results x_per_page")
	pageNames   = words.NewSet("page p page_number page_no page_num page_index current_page")
	offsetNames = words.NewSet("offset skip start from start_at start_index page_offset first_result")
	endNames    = words.NewSet("end")
	cursorWords = words.NewSet("cursor token after marker continue continuation next bookmark")
	sortWords   = words.NewSet("sort order ordering orderby sortby direction dir asc desc ascending descending reverse")
	searchWords = words.NewSet("q query search term text keyword s")

	totalWords      = words.NewSet("total count")
	lowerBounds     = words.NewSet("since after from min start newer gte gt")
	upperBounds     = words.NewSet("until before to max end older lte lt")
	exclusiveBounds = words.NewSet("after before gt lt newer older")
	negations       = words.NewSet("not exclude excluding without except ne")
)

const everythingWords = "all extend full"

// lastName returns the last part of a dotted name or a pointer.
func lastName(name string) string {
	if strings.HasPrefix(name, "/") {
		return interp.ArgumentName("/" + lastToken(name))
	}
	name, _, _ = strings.Cut(name, "~")
	return name[strings.LastIndexByte(name, '.')+1:]
}

// lastToken returns a pointer's last token, still escaped.
func lastToken(pointer string) string { return pointer[strings.LastIndexByte(pointer, '/')+1:] }

// idLike reports whether a name ends in a word such as "id".
func idLike(name string) bool {
	stems := words.Stems(name)
	return len(stems) > 0 && idWords[stems[len(stems)-1]]
}

// identifying reports whether a member of this name may identify its object.
func identifying(name string) bool { return idLike(name) || naturalKeys.Has(name) }

// nounOf strips a name of the words that name no kind of thing.
func nounOf(name string) string {
	var kept []string
	for _, stem := range words.Stems(name) {
		if !routeFiller[stem] && strings.Trim(stem, "0123456789") != "" {
			kept = append(kept, stem)
		}
	}
	return strings.Join(kept, "_")
}

// distinctive reports whether meeting a value twice is unlikely to be chance.
func distinctive(v *value) bool {
	switch text := v.Text(); v.Kind() {
	case jsontree.String, jsontree.Number:
		if _, isInteger := interp.Integer(v); isInteger {
			return len(text) >= 5
		}
		return len(text) >= 3
	case jsontree.Array, jsontree.Object:
		return v.Len() > 1 || v.Len() == 1 && distinctive(v.Items()[0])
	}
	return false
}

// blank reports whether a value is one that APIs use for "none".
func blank(v *value) bool { return interp.IsEmpty(v) || v.Text() == "0" }

func isTime(v *value) bool {
	_, _, ok := interp.ReadTime(v)
	return ok
}

// isSecret recognises the marker that capture leaves in place of a credential.
func isSecret(v *value) bool { return strings.HasPrefix(v.Text(), "[REDACTED") }
