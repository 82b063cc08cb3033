// Package trial runs a workspace's tests, with and without a patch. It makes the runs
// that a verdict needs, and package verdict judges them.
//
// It is the one place that decides whether code may run. A model's patch runs
// in the sandbox, or else only with the user's consent.
//
// # Blind tests
//
// The sandbox withholds some paths and variables, such as .env and .git. A test that
// needs one of them behaves differently there than it does for the user. Such a test is
// called blind: the sandbox breaks it, so no trial can show what a patch does to it.
//
// A control run finds blind tests. It runs the user's own code, never a patch, and lets
// it see what the sandbox withholds. If a test's outcome changes, the test is blind.
//
//	blind.go       when a trial looks for blind tests
//	control.go     which tests have had a control run, and what it found
//	experiment.go  the control runs themselves
//	finding.go     their result, and how it is told to the user
//	opening.go     the offer to let the tests see what they need
//	reach.go       whether a blind test runs any of the patched code
//	idle.go        tests and commands that pass because they have nothing to check
//	mentions.go    project code that names something withheld
package trial
