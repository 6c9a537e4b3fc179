package manifest

func observeIdentity([]*line) {}
