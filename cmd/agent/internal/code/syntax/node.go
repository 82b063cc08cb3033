package syntax

import "slices"

// A Kind says what a node is.
type Kind uint8

// The kinds of node, with the roles of their kids. Any kid may be missing.
const (
	Block       Kind = iota + 1 // statements
	If                          // Condition, Body, Sequel
	Loop                        // Condition or a Declaration with a Source, Body
	Clause                      // any other compound statement: Body, Sequel
	Case                        // Value, Body
	Simple                      // a statement with no body: Effect, Value, or Declarations
	Import                      // its kids, if any, are the Imports that it lists
	Attribute                   // a decorator or annotation
	Class                       // any definition of a type or module: Key, Body
	Function                    // Receiver, Key, Parameter, Result, Body
	Declaration                 // Target, Annotation, Value or Source
	Binding                     // a name that is being declared
	Label                       // a name that is no variable
	Type
	Jump // leaves a function or a loop: Value

	Name
	Literal
	Template    // a string with code in it: Value
	Member      // Subject; Op is the member's name
	Call        // Subject, Item
	Index       // Subject, Item; also a slice
	Group       // Item, in round brackets
	List        // Item, in other brackets
	Tuple       // Item, in no brackets
	Pair        // Key, Value
	Unary       // Subject, and a cast's Annotation
	Binary      // Left, Right
	Assign      // Target, Value
	Conditional // Condition, and two of Value
)

// A Role says what a node is to its parent.
type Role uint8

// The roles.
const (
	None      Role = iota
	Body           // a Block, or a lambda's expression
	Sequel         // a further clause of a compound statement, such as "else"
	Condition      // decides a branch or a loop
	Effect         // an expression whose value is dropped
	Value
	Source // what a loop goes over
	Target
	Annotation // a declared type
	Parameter
	Receiver
	Result
	Subject
	Item
	Key
	Left
	Right
)

// A Node is a run of tokens. Its kids lie within it, in order. Its methods accept
// a nil node, which has no kind, no kids and no text.
type Node struct {
	Kind   Kind
	Role   Role
	height int32 // of the tree below it
	Span
	Op     int // the index of its main token: its operator, keyword, name or opening bracket
	Parent *Node
	Kids   []*Node

	file *File
}

// Add appends a kid, unless it is nil.
func (n *Node) Add(role Role, kid *Node) {
	if kid != nil {
		kid.Parent = n
		kid.Role = role
		n.Kids = append(n.Kids, kid)
		n.height = max(n.height, kid.height+1)
	}
}

// Is reports whether n is of one of the kinds.
func (n *Node) Is(kinds ...Kind) bool { return n != nil && slices.Contains(kinds, n.Kind) }

// Plays reports whether n has one of the roles.
func (n *Node) Plays(roles ...Role) bool { return n != nil && slices.Contains(roles, n.Role) }

// Kid returns the first kid in a role, or nil.
func (n *Node) Kid(role Role) *Node {
	if n != nil {
		for _, kid := range n.Kids {
			if kid.Role == role {
				return kid
			}
		}
	}
	return nil
}

// KidsIn returns all the kids in a role.
func (n *Node) KidsIn(role Role) []*Node {
	if n == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Kids), func(kid *Node) bool { return kid.Role != role })
}

// Sibling returns the node so many places after n among its parent's kids, or nil.
func (n *Node) Sibling(offset int) *Node {
	if n == nil || n.Parent == nil {
		return nil
	}
	kids := n.Parent.Kids
	at, _ := slices.BinarySearchFunc(kids, n.Lo, func(kid *Node, lo int) int { return kid.Lo - lo })
	if at+offset < 0 || at+offset >= len(kids) {
		return nil
	}
	return kids[at+offset]
}

// Enclosing returns the nearest node above n of one of the kinds, or nil.
func (n *Node) Enclosing(kinds ...Kind) *Node {
	for n != nil {
		n = n.Parent
		if n.Is(kinds...) {
			break
		}
	}
	return n
}

// Walk yields n and all below it, each node before its kids.
func (n *Node) Walk(yield func(*Node) bool) { n.walk(yield) }

func (n *Node) walk(yield func(*Node) bool) bool {
	if n == nil {
		return true
	}
	return yield(n) && !slices.ContainsFunc(n.Kids, func(kid *Node) bool { return !kid.walk(yield) })
}

// Word returns the text of the token Op.
func (n *Node) Word() string {
	if n == nil {
		return ""
	}
	return n.file.At(n.Op).Text
}

// Text returns the node as it is written.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return n.file.Source(n.Span)
}

// Line returns the line on which n, which is not nil, starts.
func (n *Node) Line() int { return n.file.At(n.Lo).Line }

// EndLine returns the line on which n, which is not nil, ends.
func (n *Node) EndLine() int { return n.file.At(n.Hi - 1).EndLine() }

// IsExpression reports whether n is code that gives a value.
func (n *Node) IsExpression() bool { return n != nil && n.Kind >= Name }

// IsStatement reports whether n stands directly in a block.
func (n *Node) IsStatement() bool { return n != nil && n.Parent.Is(Block) }

// IsCalled reports whether n is the function of a call.
func (n *Node) IsCalled() bool { return n.Plays(Subject) && n.Parent.Is(Call) }

// IsBareString reports whether n is a statement of only a string, such as documentation.
func (n *Node) IsBareString() bool {
	if !n.Is(Simple) {
		return false
	}
	e := n.Kid(Effect)
	return e.Is(Literal) && n.file.At(e.Op).Kind == String
}

// IsWritten reports whether n is being declared, assigned to, incremented or decremented.
func (n *Node) IsWritten() bool {
	for n.Plays(Item) && n.Parent.Is(Tuple, Group, List) {
		n = n.Parent
	}
	isStepped := n.Plays(Subject) && Words("++ --").Has(n.Parent.Word())
	return n.Plays(Target) || isStepped
}

// Declares returns the names that a statement defines or gives a value to.
func (n *Node) Declares() []string {
	var names []string
	for _, kid := range n.Kids {
		switch {
		case kid.isDeclaredName():
			names = append(names, kid.Word())
		case kid.Plays(None, Effect, Target):
			names = append(names, kid.Declares()...)
		}
	}
	return names
}

func (n *Node) isDeclaredName() bool {
	if !n.Is(Name, Binding, Label, Member) {
		return false
	}
	return n.Role == Key || n.IsWritten()
}
