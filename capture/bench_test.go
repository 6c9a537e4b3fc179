package capture

import "testing"

// BenchmarkReadHAR imports the largest recording of the fidelity corpus.
func BenchmarkReadHAR(b *testing.B) {
	path := shared(b, "corpus/gitea/record.har")
	b.ReportAllocs()
	for b.Loop() {
		if _, err := ReadHAR(b.Context(), path, HAROptions{}); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkLoadEvidence is what a server does with that recording when it starts.
func BenchmarkLoadEvidence(b *testing.B) {
	data := mustRead(b, shared(b, "corpus/gitea/record.har"), HAROptions{}).Bytes()
	b.ReportAllocs()
	for b.Loop() {
		e, err := Parse(data)
		if err != nil {
			b.Fatal(err)
		}
		recordsOf(b, e)
	}
}
