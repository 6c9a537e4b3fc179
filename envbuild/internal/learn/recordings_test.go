package learn_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/judge"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/replica"
	"github.com/rea-env/rea/internal/jsontree"
)

const shared = "../../../../shared/"

func sharedRecordings(t *testing.T, patterns ...string) (paths []string) {
	if _, err := os.Stat(shared); err != nil {
		t.Skip("there are no recordings in ../shared")
	}
	for _, pattern := range patterns {
		found, _ := filepath.Glob(shared + pattern)
		if len(found) == 0 {
			t.Fatalf("../shared has no %s", pattern)
		}
		paths = append(paths, found...)
	}
	return paths
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func copyOf(t *testing.T, records []capture.Record) *replica.Replica {
	tools := must(manifest.Build(records, manifest.Options{Rules: manifest.OptInRules()}))
	return must(replica.New(tools, records, learnWithoutFault(t, tools, records)))
}

func TestRealRecordingsGiveTheSameModelEachTime(t *testing.T) {
	for _, path := range sharedRecordings(t, "corpus/*/record.har", "har/*.har") {
		records, err := recordsOfHAR(t, path)
		if err == nil {
			_, err = manifest.Build(records, manifest.Options{Rules: manifest.OptInRules()})
		}
		if err != nil && strings.HasPrefix(path, shared+"har/") {
			continue // some samples hold only pages or failed requests, and never reach the learner
		}
		t.Run(strings.TrimPrefix(path, shared), func(t *testing.T) {
			t.Parallel()
			if !bytes.Equal(must(jsontree.Marshal(copyOf(t, records).Model.Model)),
				must(jsontree.Marshal(copyOf(t, records).Model.Model))) {
				t.Error("learning twice gave two models")
			}
		})
	}
}

func TestACopyReproducesItsOwnRecording(t *testing.T) {
	for _, path := range sharedRecordings(t, "corpus/*/record.har", "wider/*/record.har", "clicked/*/*.har") {
		t.Run(strings.TrimPrefix(path, shared), func(t *testing.T) {
			t.Parallel()
			records := must(recordsOfHAR(t, path))
			if report := must(judge.Replay(t.Context(), copyOf(t, records), records,
				judge.Options{})); !report.Reaches(95) || report.WrongPercent > 2 {
				t.Errorf("%v%% faithful and %v%% wrong: %+v", report.FaithfulPercent, report.WrongPercent,
					report.Misses)
			}
		})
	}
}

func TestASecondRecordingDoesNoHarm(t *testing.T) {
	for _, first := range sharedRecordings(t, "clicked/*/record.har") {
		t.Run(strings.TrimPrefix(first, shared), func(t *testing.T) {
			t.Parallel()
			var captures []*capture.Evidence
			for _, path := range []string{first, filepath.Join(filepath.Dir(first), "second.har")} {
				captures = append(captures, must(capture.ReadHAR(t.Context(), path, capture.HAROptions{})))
			}
			one, both := copyOf(t, must(captures[0].Records())), copyOf(t,
				must(must(capture.Combine(captures...)).Records()))
			for i, evidence := range captures {
				records := must(evidence.Records())
				before, after := must(judge.Replay(t.Context(), one, records, judge.Options{})),
					must(judge.Replay(t.Context(), both, records, judge.Options{}))
				if after.Faithful < before.Faithful || after.Wrong > before.Wrong {
					t.Errorf("on recording %d, one gives %+v and both give %+v: %+v", i, before.Tally, after.Tally,
						after.Misses)
				}
			}
		})
	}
}
