package testrun

// maxValue bounds the text of a value, whatever a helper sends.
const maxValue = 200

// A Step is what one line of a failing test led to, once. A step with no Place
// is set-up, clean-up, or several earlier steps.
type Step struct {
	Place Place
	Lines map[string][]int
	Calls []Call // a bounded number of each function, in the order in which they began
}

// A Call is one run of a function of the project's own. If it did not end, it
// has neither a Result nor an Error.
type Call struct {
	Name          string
	Place         Place // the last line that it ran
	Lines         []int // all that it ran, of its own
	Depth         int   // 1 if the test made it
	Arguments     []Variable
	Yields        []string
	Result, Error string
}

// Locals are the variables of one frame, as they were at the failure.
type Locals struct {
	Place     Place
	Variables []Variable
}

// A Variable is a name with its value, as short text.
type Variable struct{ Name, Value string }

// ownSteps names files as the workspace does, and cleans the values.
func (run *Run) ownSteps(steps []Step) []Step {
	for i := range steps {
		s := &steps[i]
		s.Place = run.ownPlace(s.Place)
		s.Lines = run.ownLines(s.Lines)
		for j := range s.Calls {
			c := &s.Calls[j]
			c.Name = run.clean(c.Name, maxValue)
			c.Place = run.ownPlace(c.Place)
			c.Result = run.clean(c.Result, maxValue)
			c.Error = run.clean(c.Error, maxValue)
			run.cleanVariables(c.Arguments)
			for k, value := range c.Yields {
				c.Yields[k] = run.clean(value, maxValue)
			}
		}
	}
	return steps
}

func (run *Run) ownLocals(frames []Locals) []Locals {
	for i, frame := range frames {
		frames[i].Place = run.ownPlace(frame.Place)
		run.cleanVariables(frame.Variables)
	}
	return frames
}

func (run *Run) cleanVariables(variables []Variable) {
	for i, v := range variables {
		variables[i] = Variable{run.clean(v.Name, maxValue), run.clean(v.Value, maxValue)}
	}
}

func (run *Run) ownPlace(p Place) Place {
	if file := run.File(p.Path); file != "" {
		return Place{file, p.Line}
	}
	return Place{}
}

func (run *Run) ownLines(byName map[string][]int) (byFile map[string][]int) {
	for name, lines := range byName {
		if file := run.File(name); file != "" {
			if byFile == nil {
				byFile = map[string][]int{}
			}
			byFile[file] = lines
		}
	}
	return byFile
}
