package grep

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A state is the offset of its row in the table, or one of the marks below.
type state int32

const (
	start   state = 0
	unknown state = -1 // not worked out yet
	matched state = -2
	failed  state = -3 // nothing further on this line can match
)

const (
	rowLen  = utf8.RuneSelf
	lineEnd = '\n' // no line holds a newline, so its column can stand for the line's end
	// Past this many bytes the automaton forgets what it has worked out. An expression
	// with millions of states is then slow, but does not use up memory.
	maxCache = 2 << 20
)

// A dfa is a deterministic automaton that is built as the text asks for it.
type dfa struct {
	prog     *syntax.Prog
	anchored bool

	table  []state        // moves on ASCII
	wide   map[move]state // moves on other characters
	nodes  []node
	states map[string]state // by node key
	cached int              // bytes, roughly

	seen []bool // by instruction
}

type move struct {
	from state
	char rune
}

// A node is what a state stands for. Its threads have not yet followed the
// instructions that read nothing, since \b and $ depend on what comes next.
type node struct {
	threads []uint32
	before  rune // a character of the same kind as the last one read, or -1
}

func newDFA(prog *syntax.Prog) *dfa {
	d := &dfa{
		prog:     prog,
		anchored: prog.StartCond()&(syntax.EmptyBeginText|syntax.EmptyBeginLine) != 0,
		seen:     make([]bool, len(prog.Inst)),
	}
	d.forget()
	return d
}

func (d *dfa) forget() {
	d.table = d.table[:0]
	d.wide = map[move]state{}
	d.nodes = nil
	d.states = map[string]state{}
	d.cached = 0
	d.intern(node{before: -1})
}

// run reads text from state s, and then the end of the line if final. It stops
// early at matched or failed; for matched, end is where the earliest match ends.
func (d *dfa) run(s state, text []byte, final bool) (_ state, end int) {
	for at := 0; at < len(text); {
		if s, at = followKnownMoves(d.table, s, text, at); at == len(text) {
			break
		}
		char, size := utf8.DecodeRune(text[at:])
		if s = d.next(s, char); s < start {
			return s, at
		}
		at += size
	}
	if final {
		s = d.next(s, lineEnd)
	}
	return s, len(text)
}

// followKnownMoves is the inner loop: it takes known moves on ASCII for as long as it can.
func followKnownMoves(table []state, s state, text []byte, at int) (state, int) {
	for ; at < len(text) && text[at] < rowLen; at++ {
		next := table[int(s)+int(text[at])]
		if next < start {
			break
		}
		s = next
	}
	return s, at
}

func (d *dfa) next(s state, char rune) state {
	if char < rowLen {
		if next := d.table[s+state(char)]; next != unknown {
			return next
		}
	} else if next, ok := d.wide[move{s, char}]; ok {
		return next
	}
	from := d.nodes[s/rowLen]
	if d.cached > maxCache {
		d.forget()
		s = d.intern(from)
	}
	next := d.step(from, char)
	if char < rowLen {
		d.table[s+state(char)] = next
	} else {
		d.wide[move{s, char}] = next
		d.cached += 32
	}
	return next
}

// step works out one move. A new thread starts at every character.
func (d *dfa) step(from node, char rune) state {
	if char == lineEnd {
		char = -1
	}
	holds := syntax.EmptyOpContext(from.before, char)
	to := node{before: ' '}
	if syntax.IsWordChar(char) {
		to.before = 'a'
	}
	clear(d.seen)
	for todo := append([]uint32{uint32(d.prog.Start)}, from.threads...); len(todo) > 0; {
		pc := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if d.seen[pc] {
			continue
		}
		d.seen[pc] = true
		switch inst := &d.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				todo = append(todo, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(char) {
				to.threads = append(to.threads, inst.Out)
			}
		}
	}
	cannotMatch := d.anchored && len(to.threads) == 0
	if char < 0 || cannotMatch {
		return failed
	}
	slices.Sort(to.threads)
	to.threads = slices.Compact(to.threads)
	return d.intern(to)
}

// intern returns the state of n, and adds one if n is new.
func (d *dfa) intern(n node) state {
	key := []byte{byte(n.before)}
	for _, pc := range n.threads {
		key = binary.LittleEndian.AppendUint32(key, pc)
	}
	if s, ok := d.states[string(key)]; ok {
		return s
	}
	s := state(len(d.table))
	for range rowLen {
		d.table = append(d.table, unknown)
	}
	d.states[string(key)] = s
	d.nodes = append(d.nodes, n)
	d.cached += 4*rowLen + 2*len(key)
	return s
}
