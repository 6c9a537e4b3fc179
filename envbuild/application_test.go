package envbuild

import "testing"

func TestAnApplicationsAddressIsReadAsItsBrowserReadsIt(t *testing.T) {
	client, base, err := Application{URL: "http://App.Example:80/api/"}.connect(operationExplore)
	check(t, err)
	if client.Origin != "http://app.example" || base != "/api" {
		t.Errorf("the origin is %s, and the path %s", client.Origin, base)
	}
	for link, want := range map[string]bool{"http://APP.example:80/a": true, "/a": true,
		"https://app.example/a": false} {
		if _, inside := client.Target(link); inside != want {
			t.Errorf("%s leads to the application: %v", link, inside)
		}
	}
}
