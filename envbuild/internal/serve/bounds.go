package serve

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
)

// callTooLarge is the reason for refusing a call that is past a limit on its parts, though not on its bytes.
const callTooLarge = "call-too-large"

var (
	tooManyValues  = fmt.Sprintf("A call may hold at most %d values.", limits.CallValues)
	tooManyMembers = fmt.Sprintf("An object in a call may have at most %d members.", limits.CallMembers)
	tooManyFields  = fmt.Sprintf("A query or a form may have at most %d different names.", limits.CallFields)
	tooManyInline  = fmt.Sprintf("the request holds more than %d JSON values", limits.RequestValues)
	tooDeep        = fmt.Sprintf("The request body is JSON nested more than %d levels deep.", limits.RecordedNesting)
)

// bodyExcess says which limit a body is past, before it is parsed whole, or returns "".
func bodyExcess(contentType string, body []byte) string {
	if bytes.Count(body, []byte(","))+bytes.Count(body, []byte("[")) >= limits.CallValues {
		if _, err := jsontree.ParseAtMost(body, limits.CallValues); errors.Is(err, jsontree.ErrTooMany) {
			return tooManyValues
		}
	}
	isForm := contentType == "" || strings.Contains(contentType, "form-urlencoded")
	if isForm && bytes.Count(body, []byte("&")) >= limits.CallValues {
		return tooManyValues
	}
	return ""
}

// requestExcess is the same for a request on its way to the codecs.
func requestExcess(r *capture.Record) string {
	if strings.Contains(r.Request.ContentType, "form-") && r.Request.JSON.Len() > limits.CallFields {
		return tooManyFields
	}
	if strings.Count(r.Query, "&") >= limits.CallFields {
		names := map[string]bool{}
		for pair := range strings.SplitSeq(r.Query, "&") {
			name, _, _ := strings.Cut(pair, "=")
			name, _ = url.QueryUnescape(name)
			if names[name] = true; len(names) > limits.CallFields {
				return tooManyFields
			}
		}
	}
	return excess(r.Request.JSON, 0)
}

// callExcess is the same for a call, which may have been packed into a string or a batch.
func callExcess(call *manifest.Call) string { return excess(call.Body, len(call.Query)) }

func excess(body *jsontree.Value, values int) (why string) {
	var visit func(v *jsontree.Value)
	visit = func(v *jsontree.Value) {
		if values += v.Len(); len(v.Names()) > limits.CallMembers {
			why = tooManyMembers
		}
		for _, item := range v.Items() {
			visit(item)
		}
	}
	if visit(body); values > limits.CallValues {
		return tooManyValues
	}
	return why
}

// whyUnusable says what is wrong with a body that the capture's parser did not take.
func whyUnusable(body []byte) string {
	if v, err := jsontree.ParseAtMost(body, limits.CallValues); v.Len() > 0 || errors.Is(err, jsontree.ErrTooDeep) {
		return tooDeep
	}
	return "The request body is neither valid JSON nor a form."
}
