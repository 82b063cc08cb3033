package locate

import (
	"strings"
	"testing"

	"countersign/cmd/agent/internal/run/testrun"
)

const componentScene = `
-- src/tip-jar.vue --
<template><p>It's {{ share }}</p></template>
<script setup lang="ts">
const share = computed(() => {
  if (guests.value === 0) {
    return 0
  }
  return pot.value * guests.value
})
const guests = ref(2)
watch(guests, (now) => {
  if (now > 9) {
    pot.value = pot.value + now
  }
})
</script>
-- src/other.ts --
export function unrelated(a, b) {
  return a - b - 1
}
-- src/it.test.ts --
test('even', () => {
  expect(mount(TipJar).text()).toBe('4')
})
`

func TestATestThatOnlyMountsAComponentLeadsToItsScript(t *testing.T) {
	s := newScene(t, componentScene)
	e := s.gather(Options{}, s.failedAt("even", "expect(mount"))
	s.wantOrder(e, "pot.value * guests.value", "a - b - 1")
	text, _ := e.Brief(8000, 0)
	if !strings.Contains(text, "pot.value * guests.value") || strings.Contains(text, "<script") {
		t.Errorf("want the script's code without its markup, got:\n%s", text)
	}
}

func TestTheLinesOfAComponentsCallbackAreRankedApart(t *testing.T) {
	s := newScene(t, componentScene)
	failing := s.ran("many", testrun.Fail, "now > 9", "pot.value + now")
	e := s.gather(Options{}, failing, s.ran("few", testrun.Pass, "now > 9"))
	s.wantOrder(e, "pot.value + now", "now > 9", "pot.value * guests.value")
}
