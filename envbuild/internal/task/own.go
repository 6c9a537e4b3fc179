package task

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rea-env/rea/envbuild/internal/bundle"
	"github.com/rea-env/rea/internal/fault"
	"github.com/rea-env/rea/internal/jsontree"
	"github.com/rea-env/rea/internal/limits"
	"github.com/rea-env/rea/internal/textfile"
)

// Own is a task that a user wrote.
type Own struct {
	Name, Prompt string
	Calls        []Call
	Answer       *jsontree.Value // nil unless the prompt asks a question

	operation string // for errors
}

const fileForm = `Write a JSON array of tasks, each like {"name": "close-leak", "prompt": "…", "calls": [{"tool": ` +
	`"…", "arguments": {…}}]}, with "answer" if it asks a question.`

var derivedName = regexp.MustCompile(`^\d{3,}-`)

// ReadOwn reads a file of tasks: a JSON array of them, or one alone.
func ReadOwn(operation, path string) ([]Own, error) {
	data, err := textfile.Read(path, limits.TaskFile)
	if err != nil {
		return nil, err
	}
	var issues []fault.Issue
	refuse := func(reason, message string, at ...any) {
		if len(issues) < 20 {
			issues = append(issues, fault.Issue{Path: append([]any{"task_file"}, at...), Reason: reason,
				Message: fmt.Sprintf("%q: %s", filepath.Base(path), message)})
		}
	}
	document, err := jsontree.Parse(data)
	switch {
	case err != nil:
		refuse("invalid_format", "it is not JSON: "+err.Error())
	case len(items(document)) == 0 || len(items(document)) > limits.Tasks:
		refuse("invalid_value", fmt.Sprintf("it must hold from 1 to %d tasks", limits.Tasks))
		document = nil
	}
	var tasks []Own
	for i, entry := range items(document) {
		own := Own{Name: entry.Get("name").Text(), Prompt: entry.Get("prompt").Text(), operation: operation}
		own.read(entry, func(reason, message string, at ...any) {
			refuse(reason, fmt.Sprintf("task %d %s", i, message), append([]any{i}, at...)...)
		})
		if own.Name != "" && slices.ContainsFunc(tasks, func(earlier Own) bool { return earlier.Name == own.Name }) {
			refuse("invalid_value", fmt.Sprintf("two tasks are called %.80q", own.Name), i, "name")
		}
		tasks = append(tasks, own)
	}
	if issues != nil {
		return nil, fault.Invalid(operation, fileForm, issues...)
	}
	return tasks, nil
}

func (own *Own) read(entry *jsontree.Value, refuse func(reason, message string, at ...any)) {
	if entry.Kind() != jsontree.Object {
		refuse("invalid_type", "is not an object")
		return
	}
	for _, name := range entry.Names() {
		if !slices.Contains([]string{"name", "prompt", "calls", "answer"}, name) {
			refuse("unrecognized_key", fmt.Sprintf("has the unknown member %.80q", name), name)
		}
	}
	if bundle.CheckName(own.operation, own.Name) != nil || own.Name == "smoke" || own.Name == "offline" ||
		derivedName.MatchString(own.Name) {
		refuse("invalid_value",
			`needs a kebab-case name of at most 63 characters, other than "smoke" or "offline", `+
				`that does not start with three digits`, "name")
	}
	if entry.Get("prompt").Kind() != jsontree.String || strings.TrimSpace(own.Prompt) == "" {
		refuse("missing_argument", "needs a prompt", "prompt")
	}
	if own.Answer = entry.Get("answer"); own.Answer.IsNil() {
		own.Answer = nil
	} else if kind := own.Answer.Kind(); kind != jsontree.String && kind != jsontree.Number ||
		!hasWords(own.Answer.Text()) || strings.Contains(own.Answer.Text(), "\n") {
		refuse("invalid_value", "has an answer that is neither a number nor one line of words", "answer")
	}
	calls := entry.Get("calls")
	if calls != nil && calls.Kind() != jsontree.Array || calls.Len() == 0 && own.Answer == nil ||
		calls.Len() > limits.TaskCalls {
		refuse("invalid_value", fmt.Sprintf("needs an array of 1 to %d calls", limits.TaskCalls), "calls")
		return
	}
	for i, call := range calls.Items() {
		arguments := call.Get("arguments")
		if call.Get("tool").Kind() != jsontree.String || call.Only("tool", "arguments").Len() != call.Len() ||
			arguments != nil && arguments.Kind() != jsontree.Object {
			refuse("invalid_value", fmt.Sprintf("has a call %d that is not a tool's name with an object of arguments",
				i), "calls", i)
		} else if arguments == nil {
			arguments = jsontree.NewObject()
		}
		own.Calls = append(own.Calls, Call{Tool: call.Get("tool").Text(), Arguments: arguments})
	}
}

// adopt makes a draft of a user's task. Calls that cannot be made are the user's slip, and stop the build.
func (a *app) adopt(own Own, index int) (*draft, error) {
	if _, err := a.run(a.start, own.Calls...); err != nil {
		return nil, fault.Invalid(own.operation,
			"Serve the recording with environment-serve, try the calls in order on its starting state, "+
				"and correct them.", fault.Issue{
				Path: []any{"task_file", index, "calls"}, Reason: "invalid_value",
				Message: fmt.Sprintf("the task %q fails at %v", own.Name, err),
			})
	}
	d := &draft{prompt: own.Prompt, calls: own.Calls}
	if own.Answer != nil {
		d.answer = &answer{Is: own.Answer}
	}
	return d, nil
}

// fieldsHolding returns the fields in which some starting entity has a value.
func (a *app) fieldsHolding(v *jsontree.Value) (fields []column) {
	for _, k := range a.kinds {
		for _, field := range k.Fields {
			if len(a.initial.holding(k, field, v.Text())) > 0 {
				fields = append(fields, column{k, field})
			}
		}
	}
	return fields
}
