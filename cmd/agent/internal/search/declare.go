package search

import "countersign/cmd/agent/internal/syntax"

// Each language's function finds the variables that token i declares, if any.

func (u *unit) declarePython(i int) {
	scope := func(lo int) span {
		if fn := u.file.FuncAt(u.At(i).Line); fn != nil {
			return span{lo, fn.Last + 1}
		} else if u.indent(u.head(i)) != "" {
			return span{} // an attribute of a class
		}
		return span{lo, u.Len()}
	}
	switch {
	case u.Is(i, "for"):
		targets := span{i + 1, u.seek(u.statement(i), "in")}
		visible := scope(u.from(targets.hi+1, 0).hi)
		if open := u.parent(i); open >= 0 {
			visible = u.inside(open)
		}
		u.freeze(span{targets.lo, targets.hi + 1})
		u.declareLoop(targets, visible)
	case u.Is(i, "lambda"):
		names := u.inert(i)
		u.declareParameters(names, span{names.hi, u.seek(u.statement(names.hi), ",")})
	case u.Is(i, "as"):
		u.add(i+1, scope(i+2), "")
	case u.Is(i, ":="):
		u.add(i-1, scope(i+1), "")
	case u.starts(i) && (u.word(i) || u.Is(i, "(")):
		s := u.statement(i)
		equals := u.seek(s, "=")
		colon := u.seek(span{i, equals}, ":")
		u.freeze(span{colon, equals})
		for _, target := range u.split(span{i, colon}) {
			known := u.variableAt(target.lo)
			if equals < s.hi && (target.size() == 1 || u.Is(target.lo, "(")) && (known == nil || known.global) {
				value := span{equals + 1, s.hi}
				if target.size() < colon-i {
					value = span{}
				}
				u.declarePattern(target, scope(s.hi), u.src(span{colon + 1, equals}), value)
			}
		}
	}
}

// declareLoop declares the targets of a loop, whose source follows the next token.
func (u *unit) declareLoop(targets, visible span) {
	added := u.declarePattern(targets, visible, "", span{})
	over := u.from(targets.hi+1, 0)
	if len(added) > 0 && (u.Is(over.lo, "range", "enumerate") || u.seek(over, "..", "..=") < over.hi) {
		added[0].class = number
	}
}

func (u *unit) declareGo(i int) {
	switch {
	case u.Is(i, ":="):
		names := span{i - 1, i}
		for u.Is(names.lo-1, ",") {
			names.lo -= 2
		}
		u.freeze(names)
		u.declarePattern(names, u.reach(i, u.seek(u.statement(i), "{")), "", u.from(i+1, 0))
	case u.Is(i, "func") && u.Is(i+1, "(") && !u.frozen(i):
		if body := u.seek(u.statement(i), "{"); u.Is(body, "{") {
			u.freeze(span{i, body})
			u.declareParameters(u.inside(i+1), u.inside(body))
		}
	case u.word(i) && (u.Is(i-1, "var", "const") || u.StartsLine(i) && u.Is(u.parent(i)-1, "var", "const")):
		names := one(i)
		for u.Is(names.hi, ",") {
			names.hi += 2
		}
		end := names.hi
		for !u.Is(end, "=", ";", "") && !u.StartsLine(end) {
			end = u.Next(end)
		}
		u.freeze(span{i, end})
		for _, v := range u.declarePattern(names, u.reach(i, end), u.src(span{names.hi, end}), u.value(end+1)) {
			v.global = u.file.FuncAt(u.At(i).Line) == nil
		}
	}
}

func (u *unit) declareJava(i int) {
	if u.Is(i, "->") && !u.Is(u.head(i), "case", "default") {
		u.declareArrow(i)
	}
	primitive := u.Is(i-1, "int", "long", "double", "float", "boolean", "char", "byte", "short")
	typed := primitive || u.word(i-1) || u.Is(i-1, "]") && u.Is(i-2, "[") || u.Is(i-1, ">", ">>", ">>>") && u.frozen(i-1)
	listed := u.Is(i-1, ",") && u.Is(i+1, "=", ";", ",") && u.Is(u.parent(i), "{") && u.frozen(u.head(i))
	if !u.word(i) || u.frozen(i) || !u.Is(i+1, "=", ";", ":", ",", ")") || !typed && !listed {
		return
	}
	first := i - 1
	for u.Is(first, "[", "]") || u.frozen(first) && !u.starts(first) && !u.Is(first-1, "(", "final") {
		first--
	}
	typ := u.src(span{first, i})
	if listed {
		first, typ = i, u.text(u.head(i))
	}
	u.freeze(span{first, i + 1})
	for _, v := range u.declarePattern(one(i), u.reach(i, u.from(i+2, 0).hi), typ, u.value(i+2)) {
		if u.Is(i+1, ";", ",", ")") {
			v.visible.lo = i + 1
		}
		if v.global {
			v.visible.lo = u.parent(i)
		}
	}
}

// declareLet serves Rust and JavaScript.
func (u *unit) declareLet(i int) {
	rust := u.lang == syntax.Rust
	switch {
	case u.Is(i, "let", "const", "var") || rust && u.Is(i, "for", "static"):
		if u.frozen(i) || u.frozen(i+1) {
			return
		}
		s := u.statement(i)
		end := u.seek(s, "=", ";", "in", "of")
		colon := u.seek(span{i, end}, ":")
		u.freeze(span{i + 1, end})
		if u.Is(end, "in", "of") {
			u.freeze(one(end))
			u.declareLoop(span{i + 1, end}, u.reach(i, u.from(end+1, 0).hi))
			return
		}
		value := u.from(end+1, 0)
		u.declarePattern(span{i + 1, colon}, u.reach(i, min(value.hi, s.hi)), u.src(span{colon + 1, end}), value)
		for j := u.seek(span{end, s.hi}, ",", ";"); !rust && u.Is(j, ",") && u.Is(j+2, "="); j = u.seek(span{j + 1, s.hi}, ",", ";") {
			u.freeze(one(j + 1))
			u.declarePattern(one(j+1), u.reach(i, j+3), "", u.from(j+3, 0))
		}
	case rust && u.Is(i, "|") && !u.endsOperand(i-1) && !u.frozen(i-1):
		end := u.seek(span{i + 1, u.statement(i).hi}, "|")
		u.declareParameters(span{i + 1, end}, span{end, u.seek(u.statement(end), ",")})
	case rust && u.Is(i, "=>"):
		pattern := u.upTo(i, 0)
		if u.Is(pattern.lo-1, "if") {
			pattern = u.upTo(pattern.lo-1, 0)
		}
		u.declarePattern(pattern, span{pattern.hi, u.seek(u.statement(i), ",")}, "", span{})
	case u.Is(i, "=>") && (!u.frozen(i-1) || !u.Is(i-1, ")")):
		u.declareArrow(i)
	case u.Is(i, "function") && u.Is(i+1, "(") && !u.frozen(i):
		u.declareParameters(u.inside(i+1), u.inside(u.Next(i+1)))
	}
}

func (u *unit) declareArrow(arrow int) {
	list := one(arrow - 1)
	if u.Is(arrow-1, ")") {
		list = u.inside(u.Partner(arrow - 1))
	}
	u.freeze(span{u.Partner(arrow - 1), arrow})
	u.declareParameters(list, span{arrow, u.seek(u.statement(arrow), ",")})
}
