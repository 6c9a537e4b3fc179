package capture

import (
	"strings"
	"testing"
)

func TestAnIssuedTokenLeavesOnlyItsFormAndWhoCarriedIt(t *testing.T) {
	const first, second = "a1b2c3d4e5f6a7b8c9d0e1f2", "f9e8d7c6b5a4f3e2d1c0b9a8"
	signIn := func(user, token string) entry {
		return call("POST", "/api/login", `{"token":"`+token+`"}`).sendingJSON(`{"username":"` + user +
			`","password":"made-up-` + user + `"}`)
	}
	reading := func(token string) entry { return getPets().header("request", "Authorization", "Bearer "+token) }
	e := imported(t, signIn("ana", first), signIn("bo", second), reading(first), reading(second), getPets())
	settled(t, e)
	records := recordsOf(t, e)
	ana, bo := records[0].Issued[0], records[1].Issued[0]
	equal(t, [3]string{records[2].Bearer, records[3].Bearer, records[4].Bearer}, [3]string{ana.Marker, bo.Marker, ""})
	equal(t, len(ana.MadeUp) == len(first) && ana.MadeUp != bo.MadeUp && ana.Marker != bo.Marker, true)
	equal(t, strings.Contains(e.NormalizedResult.String(), first) ||
		strings.Contains(e.NormalizedResult.String(), second), false)

	// The made-up token says nothing of the real one.
	other := recordsOf(t, imported(t, signIn("ana", second), reading(second)))
	equal(t, other[0].Issued[0].MadeUp, ana.MadeUp)
}
