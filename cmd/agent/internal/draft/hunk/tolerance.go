package hunk

// A Tolerance says how a text may differ from what a hunk expects. With the zero
// Tolerance, the text must hold the hunk's old lines exactly once, byte for byte.
type Tolerance struct {
	Position   Position
	WhiteSpace WhiteSpace
	// Context lets the unchanged lines of a hunk differ. Each of its runs then needs
	// just one place, by as much of its context as the text still has.
	// It needs NearStated, and has no effect with LineEdges.
	Context bool
	// Applied lets the text have a hunk's change already. That hunk is then skipped.
	// It needs NearStated.
	Applied bool
	// PartialLines lets the old text start or end in the middle of a line. That text
	// must occur exactly once, byte for byte. It is for use with no other tolerance.
	PartialLines bool
}

// A Position says where in a text a hunk may be.
type Position int

const (
	// Unique allows any position, if the old lines occur just once. What the hunk says of
	// its position is ignored. A hunk that does not fit gives a *proposal.MatchError.
	Unique Position = iota
	// NearStated also allows old lines that occur several times, if the hunk's line number,
	// headings or order picks one place. A hunk with no old lines goes where it says.
	NearStated
)

// WhiteSpace says which white space may differ. Each value allows all that the one
// before it does.
type WhiteSpace int

const (
	// Exact allows none to differ.
	Exact WhiteSpace = iota
	// FinalNewline lets the text's last line lack the newline that the hunk gives it.
	FinalNewline
	// LineEdges ignores the space at both ends of each line, and blank lines at the ends of
	// the hunk. The new lines are indented as the text is.
	LineEdges
)
