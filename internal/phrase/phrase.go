// Package caveat has the one caveat that both programs know by its text.
package caveat

// ModelsTest is about who wrote a patch, not about its trial. So it stays with a part of
// the patch, and through a new trial.
const ModelsTest = "a model wrote the new test, so check that it expects the right thing"
