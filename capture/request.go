package capture

// NewRequest reads the body of a live request exactly as a recorded one is read.
func NewRequest(contentType string, body []byte) Message {
	m := Message{ContentType: contentType}
	m.setRequestBody(body)
	return m
}
