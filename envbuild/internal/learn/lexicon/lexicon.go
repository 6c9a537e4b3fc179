// Package lexicon holds the words that APIs conventionally use. A fitting word makes a candidate cheaper, or prompts a
// proposer to offer it; whether it holds is for the recording to show.
package lexicon

import (
	"strings"

	"github.com/rea-env/rea/envbuild/internal/words"
	"github.com/rea-env/rea/internal/seq"
)

// Degrees of [words.Affinity].
const (
	Related = 0.3 // the names share something
	Similar = 0.4 // they share about half of their words
	Alike   = 0.8 // they differ only in words such as "id" and "at"
)

// The word lists.
var (
	IDs         = words.IDs.With("sid gid oid")
	NaturalKeys = words.NewSet(`path key slug identifier code name username login handle email title label alias
		symbol sku isbn hash sha token url href`)
	Opaque      = words.NewSet("hash sha token url href")
	Value       = words.NewSet("input value given received")
	Link        = words.NewSet("rel href uri")
	Slug        = words.NewSet("slug identifier")
	Affected    = words.NewSet("updated deleted affected modified changed created inserted removed")
	Length      = words.NewSet("character length short long")
	Title       = words.NewSet("name title subject label summary login username")
	Prose       = words.NewSet("body content description text note message")
	Remark      = words.NewSet("description note message")
	People      = words.NewSet("user member person people account author")
	PersonRoles = words.NewSet("owner author assignee creator reporter lead manager by editor reviewer")
	Created     = words.NewSet("created creation create added inserted joined ctime")
	Updated     = words.NewSet("updated update modified modification changed edited mtime")
	Counter     = words.NewSet("number index version position order sequence seq rank iid num weight sort")
	Envelope    = words.NewSet("message error code status data path detail description name type title")
	Hidden      = words.NewSet(`deleted archived trashed hidden active enabled disabled closed draft published`)
	SignIn      = words.NewSet("login signin auth authenticate token session")
	Password    = words.NewSet("password passwd passphrase")
	Status      = words.NewSet("status state stage lifecycle type kind")

	Mode = words.NewSet("op operation action mode")

	CreateVerbs = words.NewSet("create add new insert import register upload copy clone duplicate")
	UpdateVerbs = words.NewSet(`update edit patch modify rename move close open reopen restore archive toggle mark
		assign`)
	DeleteVerbs  = words.NewSet("delete remove destroy purge erase trash drop")
	Toggle       = words.NewSet("toggle flip switch")
	Copy         = words.NewSet("copy from source template clone")
	AttachVerbs  = words.NewSet("attach append link log put tag grant")
	GeneralVerbs = words.NewSet("update edit patch modify save")
	// RouteFiller names no kind of thing.
	RouteFiller = words.NewSet(`api rest v1 v2 v3 get all list search query filter find by id my data result results
		item items node nodes edge edges record rows value values hit hits payload response
		info object objects json count paginate set create add new update edit patch delete
		remove bulk batch embedded expand previous deleted`)

	// Thing words are filler in an envelope, but may be all that a route calls its entities.
	Thing    = words.NewSet("item record node row value object edge result")
	Renamed  = words.NewSet("new to destination dest target")
	TypeTags = words.NewSet("type kind object typename resource_type")

	LimitNames = words.NewSet(`limit per_page page_size max_results max size count first take top rows length
		page_limit max_items max_count n num`)
	Limit       = words.NewSet("limit per_page page_size max_results x_per_page")
	PageNames   = words.NewSet("page p page_number page_no page_num page_index current_page")
	OffsetNames = words.NewSet("offset skip start from start_at start_index page_offset first_result")
	EndNames    = words.NewSet("end")
	Range       = words.NewSet("range slice window")
	Expand      = words.NewSet("expand include embed with populate")
	More        = words.NewSet("next more")
	Cursor      = words.NewSet("cursor token after marker continue continuation next bookmark")
	Sort        = words.NewSet(`sort order ordering orderby sortby direction dir asc desc ascending descending
		reverse`)
	Search = words.NewSet("q query search term text keyword s")

	// What refusals say.
	NotFound   = words.NewSet("found exist unknown missing")
	Required   = words.NewSet("required missing mandatory blank empty provided null")
	Blank      = words.NewSet("required blank empty mandatory")
	Dangling   = words.NewSet("exist found foreign invalid unknown")
	Duplicate  = words.NewSet("already duplicate unique taken conflict changing")
	Invalid    = words.NewSet("invalid valid allowed must check format choice")
	WrongState = words.NewSet("state cannot not empty use")

	Total           = words.NewSet("total count")
	LowerBounds     = words.NewSet("since after from min start newer gte gt")
	UpperBounds     = words.NewSet("until before to max end older lte lt")
	ExclusiveBounds = words.NewSet("after before gt lt newer older")
	Negations       = words.NewSet("not exclude excluding without except ne")
)

// Everything holds the values by which a projection asks for all members.
var Everything = []string{"all", "extend", "full"}

// Wildcards holds the values by which some filters ask for all rows.
var Wildcards = []string{"all", "any", "*"}

// IDLike reports whether a name ends in a word such as "id".
func IDLike(name string) bool { return IDs[seq.Last(words.Stems(name))] }

// Identifying reports whether a member of this name may identify its object.
func Identifying(name string) bool { return IDLike(name) || NaturalKeys.Has(name) }

// Noun strips a name of the words that name no kind of thing.
func Noun(name string) string {
	return strings.Join(seq.Drop(words.Stems(name), func(stem string) bool {
		return RouteFiller[stem] || strings.Trim(stem, "0123456789") == ""
	}), "_")
}
