package views

import "cmp"

// Page locates part of a longer list or text.
type Page struct {
	Total      int  `json:"total"`
	Offset     int  `json:"offset"`
	NextOffset *int `json:"next_offset"` // nil on the last page
}

// Turn fills in the view's defaults, so that equal pages have equal ids, and cuts its page out of all.
func Turn[T any](view *View, all []T, defaultLimit int) ([]T, Page, error) {
	view.Offset, view.Limit = cmp.Or(view.Offset, new(0)), cmp.Or(view.Limit, &defaultLimit)
	if *view.Offset < 0 || *view.Limit < 1 {
		return nil, Page{}, Invalid("offset", "a page has an offset from 0 and a limit from 1",
			"Correct the offset or the limit.")
	}
	rest, p := all[min(*view.Offset, len(all)):], Page{Total: len(all), Offset: *view.Offset}
	if len(rest) > *view.Limit {
		rest, p.NextOffset = rest[:*view.Limit], new(p.Offset+*view.Limit)
	}
	return rest, p, nil
}
