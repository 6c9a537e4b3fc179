package capture

import (
	"bytes"
	"encoding/base64"
	"errors"
	"io"

	"github.com/rea-env/rea/internal/limits"
)

// The longest source of a string that is worth reading, with room for base64 or many escapes.
const (
	longestJSON   = limits.RecordedBody * 3 / 2
	longestOpaque = limits.KeptAssets * 3 / 2
)

const headSize = 64

var errFiller = errors.New("too long a stretch without a string")

// longest tells which limit applies from the start of a string's source, which may be base64.
func longest(head [headSize]byte) int {
	decoded, _ := base64.StdEncoding.AppendDecode(nil, head[:])
	if opensJSON(bytes.TrimLeft(head[:], ` \nrt`)) || opensJSON(decoded) && !bytes.ContainsFunc(decoded, isBinaryRune) {
		return longestJSON
	}
	return longestOpaque
}

// stringClipper passes JSON through, ending each string once it is too long to keep. The decoder holds a whole
// string in memory, and a recorded video is one string.
type stringClipper struct {
	r        io.Reader
	read     int64
	inString bool
	length   int // of the current string so far, or of what stands between two
	head     [headSize]byte
	limit    int  // for the current string, once it is long
	escape   int  // bytes left in the current escape; -1 just after its backslash
	clipping bool // the rest of this string is being dropped
}

func (c *stringClipper) Read(p []byte) (int, error) {
	for {
		n, err := c.r.Read(p)
		c.read += int64(n)
		kept := 0
		for _, b := range p[:n] {
			if c.keeps(b) {
				p[kept] = b
				kept++
			}
		}
		if !c.inString && c.length > limits.RecordingFiller {
			return 0, errFiller
		}
		if kept > 0 || err != nil || len(p) == 0 {
			return kept, err
		}
	}
}

func (c *stringClipper) keeps(b byte) bool {
	switch {
	case !c.inString:
		if c.length++; b == '"' {
			c.inString, c.length, c.limit = true, 0, 0
		}
		return true
	case c.escape < 0 && b == 'u':
		c.escape = 4
	case c.escape != 0:
		c.escape = max(c.escape-1, 0)
	case b == '"':
		c.inString, c.clipping, c.length = false, false, 0
		return true
	default:
		if c.length >= longestOpaque && c.limit == 0 {
			c.limit = longest(c.head)
		}
		c.clipping = c.limit > 0 && c.length >= c.limit
		if b == '\\' {
			c.escape = -1
		}
	}
	if c.length < headSize {
		c.head[c.length] = b
	}
	c.length++
	return !c.clipping
}
