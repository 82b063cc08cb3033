package rename

import (
	"slices"
	"strings"

	"countersign/cmd/agent/internal/code/lang"
	"countersign/cmd/agent/internal/code/lang/spec"
	"countersign/cmd/agent/internal/code/syntax"
)

// exported is the owner of a name that is defined only by being offered to other files.
const exported = "exports"

// A source is a parsed file with its definitions.
type source struct {
	*syntax.File
	language *spec.Language
	imports  []spec.Import
	exports  []spec.Export

	definitions []*definition       // an owner comes before what it owns
	definedAt   map[int]*definition // by the token of its name
	tokensOf    map[string][]int    // the tokens of each name
	bindings    map[string][]binding
}

// A definition is a function, a class, or a variable that is not a function's own.
type definition struct {
	spec.Symbol
	sort  spec.Sort
	in    *source
	token int          // its name
	code  syntax.Span  // all of it
	node  *syntax.Node // the function or class; else the declaration, which may be nil
}

// fullName returns the name that its members have as their owner.
func (d *definition) fullName() string { return join(d.Owner, d.Name) }

// isExport reports whether d, which may be nil, is defined only by being exported.
func (d *definition) isExport() bool {
	if d == nil {
		return false
	}
	return d.Owner == exported && d.sort == spec.Global
}

func join(owner, name string) string { return strings.TrimPrefix(owner+"."+name, ".") }

func parse(name, text string) *source {
	s := &source{File: lang.Parse(name, text), language: lang.Of(name), definedAt: map[int]*definition{}, tokensOf: map[string][]int{}, bindings: map[string][]binding{}}
	if s.language.Imports != nil {
		s.imports = s.language.Imports(s.File)
	}
	for i := range s.Len() {
		if s.IsIdent(i) {
			s.tokensOf[s.word(i)] = append(s.tokensOf[s.word(i)], i)
		}
	}
	if s.language.Exports != nil {
		s.exports = s.language.Exports(s.File)
	}
	for _, e := range s.exports {
		isOnlyAnExport := e.Value != oneToken(e.Name)
		if e.Name != spec.NoToken && isOnlyAnExport {
			n := s.NodeAt(e.Value.Lo)
			for n.Parent != nil && n.Hi < e.Value.Hi {
				n = n.Parent
			}
			s.define(place{exported, spec.Global}, e.Name, syntax.Span{Lo: min(e.Name, e.Value.Lo), Hi: max(e.Name+1, e.Value.Hi)}, n)
		}
	}
	s.collect(s.Root, place{})
	return s
}

func oneToken(i int) syntax.Span { return syntax.Span{Lo: i, Hi: i + 1} }

func (s *source) word(token int) string { return s.At(token).Text }

// A place is where definitions stand.
type place struct {
	owner string
	sort  spec.Sort
}

func (s *source) define(at place, token int, code syntax.Span, n *syntax.Node) *definition {
	if s.definedAt[token] == nil {
		d := &definition{Symbol: spec.Symbol{Path: s.Path, Owner: at.owner, Name: s.word(token)}, sort: at.sort, in: s, token: token, code: code, node: n}
		s.definitions = append(s.definitions, d)
		s.definedAt[token] = d
	}
	return s.definedAt[token]
}

// collect notes the definitions below n.
func (s *source) collect(n *syntax.Node, at place) {
	for _, kid := range n.Kids {
		switch {
		case kid.Is(syntax.Function, syntax.Class):
			s.collectBody(kid, s.defineNamed(kid, at), at)
		case kid.Is(syntax.Declaration, syntax.Assign, syntax.Pair) && !kid.Plays(syntax.Parameter, syntax.Receiver):
			s.collectVariable(kid, at)
		default:
			s.collect(kid, at)
		}
	}
}

// defineNamed returns nil for a function or class that has no name.
func (s *source) defineNamed(n *syntax.Node, at place) *definition {
	key := n.Kid(syntax.Key)
	if key == nil {
		return nil
	}
	if receiver := n.Kid(syntax.Receiver).Kid(syntax.Annotation); receiver != nil {
		owner, _, _ := strings.Cut(strings.TrimLeft(receiver.Text(), "*( "), "[")
		at = place{owner, spec.Member}
	}
	if n.Parent.Is(syntax.List) { // a method of an object
		at.sort = spec.Member
	}
	return s.define(at, key.Op, n.Span, n)
}

// collectBody notes what a function or a class defines. Its own definition may be nil.
func (s *source) collectBody(n *syntax.Node, own *definition, at place) {
	inner := place{at.owner, spec.Local}
	if own != nil {
		inner.owner = own.fullName()
	}
	if n.Is(syntax.Function) {
		s.defineParameters(n, own)
		s.collect(n, inner)
		return
	}
	inner.sort = spec.Member
	body := n.Kid(syntax.Body)
	if body == nil {
		s.collectUnparsed(n, inner)
		return
	}
	if own == nil && s.IsIdent(body.Lo-1) { // a block of methods for a type that is defined elsewhere
		inner.owner = join(at.owner, s.word(body.Lo-1))
	}
	s.collect(body, inner)
}

func (s *source) defineParameters(fn *syntax.Node, own *definition) {
	if own == nil {
		return
	}
	for _, parameter := range fn.KidsIn(syntax.Parameter) {
		for _, name := range parameter.KidsIn(syntax.Target) {
			s.define(place{own.fullName(), spec.Parameter}, name.Op, parameter.Span, parameter)
		}
	}
}

// collectUnparsed notes the members of a type that the parser does not look into. Each starts a line.
func (s *source) collectUnparsed(n *syntax.Node, at place) {
	brace := s.Find(n.Lo, "{")
	if !n.Has(brace) {
		return
	}
	for i := brace + 1; i < s.Partner(brace); i = s.Next(i) {
		starts := s.StartsLine(i) || s.Is(i-1, "{", ";")
		isEmbedded := s.StartsLine(i+1) || s.Is(i+1, ".")
		isMember := s.IsIdent(i) && !isEmbedded
		if starts && isMember {
			s.define(at, i, syntax.Span{Lo: i, Hi: min(s.OnLine(s.At(i).Line).Hi, s.Partner(brace))}, nil)
		}
	}
}

func (s *source) collectVariable(n *syntax.Node, at place) {
	value := n.Kid(syntax.Value)
	hasBody := value.Is(syntax.Function, syntax.Class)
	var own *definition
	for _, target := range slices.Concat(n.KidsIn(syntax.Target), n.KidsIn(syntax.Key)) {
		if where, defines := s.placeOf(target, at, hasBody); defines {
			own = s.define(where, target.Op, n.Span, n)
		}
	}
	switch {
	case own != nil && hasBody:
		own.node = value
		s.collectBody(value, own, at)
	case own != nil && value.Is(syntax.List):
		s.collect(value, place{own.fullName(), spec.Member})
	default:
		s.collect(n, at)
	}
}

// placeOf returns where the target of a declaration or an assignment defines its name, if it does.
func (s *source) placeOf(target *syntax.Node, at place, hasBody bool) (_ place, defines bool) {
	isAssigned := target.Parent.Is(syntax.Assign)
	isImported := slices.ContainsFunc(s.imports, func(i spec.Import) bool { return i.Local == target.Op })
	switch subject := target.Kid(syntax.Subject); {
	case isImported, isAssigned && target.Parent.Word() != "=":
		return at, false
	case target.Is(syntax.Name) && target.Plays(syntax.Key): // its value is the key
		return at, false
	case target.Is(syntax.Label):
		inNamedObject := at.sort == spec.Member
		isWorthNoting := hasBody || inNamedObject
		return place{at.owner, spec.Member}, isWorthNoting && target.Parent.Parent.Is(syntax.List)
	case target.Is(syntax.Binding), target.Is(syntax.Name) && s.language.AssignmentBinds:
		isOwnOfFunction := at.sort == spec.Local && !hasBody
		return at, !isOwnOfFunction && target.Parent.Kid(syntax.Source) == nil
	case !target.Is(syntax.Member), s.definedAt[target.Op] != nil:
		return at, s.definedAt[target.Op] != nil
	case s.language.Receivers.Has(subject.Text()):
		return place{s.ownerOfReceiver(target.Lo), spec.Member}, true
	default:
		owner := strings.TrimSuffix(subject.Text(), ".prototype")
		return place{owner, spec.Member}, hasBody && s.named(owner) != nil
	}
}

// ownerOfReceiver returns the full name of the class that a method's own object at a token has.
func (s *source) ownerOfReceiver(token int) string {
	constructor := ""
	for _, d := range slices.Backward(s.definitions) {
		switch {
		case !d.code.Has(token) || !d.node.Is(syntax.Function):
		case d.sort == spec.Member:
			return d.Owner
		case constructor == "":
			constructor = d.fullName()
		}
	}
	return constructor
}

// find returns the first definition of a name that has this owner, and one of the sorts.
func (s *source) find(owner, name string, sorts ...spec.Sort) *definition {
	for _, token := range s.tokensOf[name] {
		d := s.definedAt[token]
		if d == nil {
			continue
		}
		if d.Owner == owner && slices.Contains(sorts, d.sort) {
			return d
		}
	}
	return nil
}

// named returns the definition that has a full name, or nil.
func (s *source) named(fullName string) *definition {
	dot := strings.LastIndexByte(fullName, '.')
	return s.find(fullName[:max(dot, 0)], fullName[dot+1:], spec.Global, spec.Member, spec.Local)
}
