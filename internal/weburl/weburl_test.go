package weburl

import "testing"

func TestAnOriginIsSpelledAsBrowsersDo(t *testing.T) {
	for address, want := range map[string]string{
		"HTTP://App.Example:80/a?b#c": "http://app.example", "https://app.example:443": "https://app.example",
		"https://app.example:80": "https://app.example:80", "http://[::1]:8080/": "http://[::1]:8080",
		"ftp://app.example": "", "http://ana:secret@app.example": "", "http://:80": "", "/path": "", "http://a b": "",
	} {
		if got := Origin(address); got != want {
			t.Errorf("%s gives %q, want %q", address, got, want)
		}
	}
}
