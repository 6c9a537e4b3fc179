package learn

import (
	"slices"
	"testing"

	"github.com/rea-env/rea/capture"
	"github.com/rea-env/rea/envbuild/internal/learn/facts"
	"github.com/rea-env/rea/envbuild/internal/learn/search"
	"github.com/rea-env/rea/envbuild/internal/manifest"
	"github.com/rea-env/rea/envbuild/internal/model"
	"github.com/rea-env/rea/internal/testkit"
)

func TestAFaultInOneToolLeavesTheOthersServed(t *testing.T) {
	evidence, err := capture.ReadHAR(t.Context(), testkit.Root("examples", "helpdesk.har"), capture.HAROptions{})
	if err != nil {
		t.Fatal(err)
	}
	records, _ := evidence.Records()
	m, _ := manifest.Build(records, manifest.Options{Rules: manifest.OptInRules()})
	served := func(faults ...string) []string {
		p, err := try(search.Run{Context: t.Context(), Told: &facts.Steering{}, Faults: faults}, m, records)
		if err != nil {
			t.Fatal(err)
		}
		var tools []string
		learned := p.verdict.Amended(p.run).Model(p.run)
		for _, tool := range m.Tools {
			if learned.Operations[tool.Name] != nil {
				tools = append(tools, tool.Name)
			} else if why := learned.Declined[tool.Name]; slices.Contains(faults, tool.Name) &&
				why.Reason != "learner-fault" {
				t.Errorf("%s is declined with %+v", tool.Name, why)
			}
		}
		if len(learned.Summary.Views)+len(learned.Summary.Writes) != len(m.Tools) ||
			!slices.ContainsFunc(learned.Summary.Writes, func(w model.WriteInfo) bool { return w.Served }) {
			t.Errorf("with a fault in %v the summary is %+v", faults, learned.Summary)
		}
		return tools
	}
	all := served()
	for i, tool := range all {
		if got, want := served(tool), slices.Delete(slices.Clone(all), i, i+1); !slices.Equal(got, want) {
			t.Errorf("with a fault in %s it serves %v, want %v", tool, got, want)
		}
	}
}
