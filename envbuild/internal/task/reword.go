package task

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/rea-env/rea/envbuild/internal/grade"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/seq"
	"github.com/rea-env/rea/internal/textfile"
)

// Rewording is a file of better prompts for derived tasks.
type Rewording struct {
	operation, file string
	lines           []*jsontree.Value
}

func (r *Rewording) refuse(action string, problems ...string) error {
	return fault.Invalid(r.operation, action, seq.Map(seq.Head(problems, 20), func(problem string) fault.Issue {
		return fault.Issue{Path: []any{"prompt_file"}, Reason: "invalid_value",
			Message: fmt.Sprintf("%q: %s", r.file, problem)}
	})...)
}

// ReadRewording reads an edited copy of tasks.jsonl, or of some of its lines.
func ReadRewording(operation, path string) (*Rewording, error) {
	data, err := textfile.Read(path, limits.TaskFile)
	if err != nil {
		return nil, err
	}
	r := &Rewording{operation: operation, file: filepath.Base(path)}
	for decoder := jsontext.NewDecoder(bytes.NewReader(data)); ; {
		line, err := jsontree.Decode(decoder)
		if errors.Is(err, io.EOF) && len(r.lines) > 0 {
			return r, nil
		} else if err != nil || line.Get("name").Kind() != jsontree.String ||
			line.Get("prompt").Kind() != jsontree.String {
			return nil, r.refuse(`Copy the bundle's tasks.jsonl, and change the prompts in it.`,
				fmt.Sprintf("line %d is not a JSON object with a name and a prompt", len(r.lines)+1))
		}
		r.lines = append(r.lines, line)
	}
}

var (
	// stated finds the values of a derived prompt.
	stated  = regexp.MustCompile("\"[^\"]*\"|`[^`]*`|-?\\b[0-9]+(\\.[0-9]+)?\\b|YYYY-MM-DD")
	closing = regexp.MustCompile(regexp.QuoteMeta(giveUp) + "|" +
		strings.Replace(regexp.QuoteMeta(howToAnswer("@")), "@", `\w+`, 1))
)

// Apply gives tasks their new prompts, each of which must state all the values that the old one did and no answer.
// One that leaves out how to reply gets that sentence back. An error changes no task.
func (r *Rewording) Apply(tasks []*Task) error {
	var problems []string
	prompts := map[*Task]string{}
	for _, line := range r.lines {
		name, prompt := line.Get("name").Text(), strings.TrimSpace(line.Get("prompt").Text())
		t := seq.First(tasks, func(t *Task) bool { return t.Name == name })
		if t == nil {
			problems = append(problems, fmt.Sprintf("this build has no task %.80q", name))
			continue
		}
		how := closing.FindString(t.Prompt)
		body := strings.TrimSpace(strings.Replace(prompt, how, "", 1))
		for _, value := range seq.Unique(stated.FindAllString(t.Prompt, -1)) {
			alone := regexp.MustCompile(`(^|[^\pL\pN.-])` + regexp.QuoteMeta(strings.Trim(value, "\"`")) +
				`($|[^\pL\pN.]|\.($|[^\pL\pN]))`)
			if !alone.MatchString(body) {
				problems = append(problems, fmt.Sprintf("the new prompt of %s does not state %s", name, value))
			}
		}
		if reply := t.Trials[0].Reply; body == "" {
			problems = append(problems, fmt.Sprintf("the new prompt of %s is empty", name))
		} else if containsWords(body, reply) && !containsWords(strings.Replace(t.Prompt, how, "", 1), reply) &&
			reply != grade.Impossible {
			problems = append(problems, fmt.Sprintf("the new prompt of %s gives its answer away", name))
		}
		prompts[t] = strings.TrimSpace(body + " " + how)
	}
	if problems != nil {
		return r.refuse("Keep each quoted value and number of a prompt as it is, and build with the same recording, "+
			"tasks and seed.", problems...)
	}
	for t, prompt := range prompts {
		t.Prompt = prompt
	}
	return nil
}
