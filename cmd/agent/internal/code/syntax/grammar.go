package syntax

import "strings"

// A Grammar is what one language adds to the common lexer and parser.
//
// A hook that finds nothing of its own returns nil, and the common parser goes
// on from there. A hook looks ahead only by bounded means, such as Find, and
// never goes back. Only Markup, Infix, Item and TakesName may be nil.
type Grammar struct {
	Keywords  Words
	Constants Words  // the keywords that are values
	Signs     Words  // the operators of more than one byte
	NameSigns string // what a name may hold besides letters, digits and "_"
	// NumberMembers says that a point beside a number may take a member, as in
	// 1.max(2) and pair.0, so that only one before a digit makes a fraction.
	NumberMembers bool
	// Token consumes a comment, a string or another token of the language's own,
	// and returns its kind. Otherwise it consumes nothing, and returns 0.
	Token func(*Lexer) TokenKind
	// Markup returns, in order, the parts of a text that are not in the language,
	// such as a component's template. Each is passed over, as one comment.
	Markup func(path, text string) []Range

	Indented         bool  // a block is a colon and the lines indented below it
	BracketedHeaders bool  // a condition stands in brackets, and a body needs none
	LinesEnd         bool  // a line break outside brackets ends a statement
	Joiners          Words // keep a statement going when they are beside a line break
	BlockValues      bool  // a block gives the value of a last, unterminated expression
	Tuples           bool  // values may be listed without brackets
	BareKeys         bool  // the name in {name: value} is no variable

	// These keywords start a statement. Clauses start the compound statements that are
	// neither branches nor loops. Sequels, such as "else", continue a compound statement.
	Modifiers, Imports, Branches, Loops, Clauses, Sequels, Cases, Jumps Words

	Binary     []Words // by precedence, the loosest first
	Prefixes   Words
	Postfixes  Words
	Selectors  Words // stand before a member's name
	Iterates   Words // stand between a loop's variables and their source
	TypeBraces Words // after these, a brace is part of a type

	Statement func(p *Parser) *Node
	Declare   func(p *Parser, into *Node) bool  // adds the declarations that start here
	Operand   func(p *Parser) *Node             // is asked before the common operands
	Suffix    func(p *Parser, left *Node) *Node // binds as tightly as a call
	Infix     func(p *Parser, left *Node) *Node // binds more loosely than any binary operator
	Item      func(p *Parser) *Node             // is an argument, or an element of a list
	// TakesName reports whether a function or class that is bound to a name goes by it.
	TakesName func(n *Node) bool
}

// Precedence returns how tightly a binary operator binds, from 1, or else 0.
func (g *Grammar) Precedence(op string) int {
	for level, ops := range g.Binary {
		if ops.Has(op) {
			return level + 1
		}
	}
	return 0
}

// Words is a set, written with a space between its members.
type Words string

// Has reports whether word is a member.
func (w Words) Has(word string) bool {
	for from := 0; word != "" && from < len(w); from++ {
		at := strings.Index(string(w[from:]), word)
		if at < 0 {
			break
		}
		from += at
		end := from + len(word)
		startsMember := from == 0 || w[from-1] == ' '
		endsMember := end == len(w) || w[end] == ' '
		if startsMember && endsMember {
			return true
		}
	}
	return false
}
