package script

import (
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// The intrinsics are local variables around every chunk, under names that no script can spell.
const (
	concatIntrinsic = "(concat)" // a .. b .. c     becomes  (concat)(a, b, c)
	storeIntrinsic  = "(store)"  // t[k] = v        becomes  (store)(t, k, v)
	globalIntrinsic = "(global)" // undeclared = v  becomes  (global)(v)
	keyIntrinsic    = "(key)"    // {[k] = v}       becomes  (table){[(key)(k)] = v}
	tableIntrinsic  = "(table)"  // {...}           becomes  (table){...}
	boundIntrinsic  = "(bound)"  // for i = 1, n    becomes  for i = 1, (bound)(n)
	moduloIntrinsic = "(modulo)" // a % b           becomes  (modulo)(a, b)
)

const (
	// maxSyntaxDepth bounds the compiler's recursion. Each operator of a chain, and each elseif, is a level.
	maxSyntaxDepth = 1000
	// maxLookups bounds the compiler's time: it finds each constant by searching all that the function has so far.
	maxLookups = 1 << 29
	// maxLocals is Lua's own limit for a function.
	maxLocals = 200
)

// A rewriter edits a syntax tree in place. It panics with a *lua.CompileError.
type rewriter struct {
	visible map[string]int // how many locals of each name are in scope
	locals  []string       // in order of declaration
	fn      *functionScope
	depth   int
	lookups int
	usesArg bool
}

type functionScope struct {
	firstLocal int
	constants  map[string]struct{}
	usesArg    bool
}

func (r *rewriter) chunk(body []ast.Stmt) []ast.Stmt {
	r.visible, r.fn = make(map[string]int), new(functionScope)
	main := &ast.FunctionExpr{ParList: &ast.ParList{HasVargs: true}, Stmts: body}
	if len(body) > 0 {
		last := body[len(body)-1]
		main.SetLastLine(max(last.Line(), last.LastLine()))
	}
	r.function(main, false)
	return []ast.Stmt{
		&ast.LocalAssignStmt{
			Names: []string{concatIntrinsic, storeIntrinsic, globalIntrinsic, keyIntrinsic, tableIntrinsic, boundIntrinsic, moduloIntrinsic},
			Exprs: []ast.Expr{&ast.Comma3Expr{}},
		},
		&ast.ReturnStmt{Exprs: []ast.Expr{main}},
	}
}

func reject(at ast.PositionHolder, message string) {
	panic(&lua.CompileError{Line: at.Line(), Message: message})
}

func (r *rewriter) descend(at ast.PositionHolder) {
	if r.depth++; r.depth > maxSyntaxDepth {
		reject(at, "chunk has too many syntax levels")
	}
}

func (r *rewriter) declare(at ast.PositionHolder, names ...string) {
	for _, name := range names {
		r.visible[name]++
	}
	if r.locals = append(r.locals, names...); len(r.locals)-r.fn.firstLocal > maxLocals {
		reject(at, "function has more than 200 local variables")
	}
}

// forget ends the scope of all but the first n locals.
func (r *rewriter) forget(n int) {
	for _, name := range r.locals[n:] {
		r.visible[name]--
	}
	r.locals = r.locals[:n]
}

func (r *rewriter) constant(at ast.PositionHolder, text string) {
	r.fn.constants[text] = struct{}{}
	if r.lookups += len(r.fn.constants); r.lookups > maxLookups {
		reject(at, "function has too many constants")
	}
}

func (r *rewriter) function(f *ast.FunctionExpr, mayUseArg bool) {
	outer := r.fn
	r.fn = &functionScope{firstLocal: len(r.locals), constants: make(map[string]struct{})}
	r.declare(f, f.ParList.Names...)
	r.statements(f.Stmts)
	switch {
	case !r.fn.usesArg:
	case mayUseArg && f.ParList.HasVargs:
		r.usesArg = true
		f.Stmts = slices.Insert(f.Stmts, 0, callStatement(f, tableIntrinsic, variable(f, "arg")))
	default:
		outer.usesArg = true
	}
	r.forget(r.fn.firstLocal)
	r.fn = outer
}

// block rewrites statements in a scope of their own, which starts with some locals.
func (r *rewriter) block(at ast.Stmt, body []ast.Stmt, names ...string) {
	outer := len(r.locals)
	r.declare(at, names...)
	r.statements(body)
	r.forget(outer)
}

func (r *rewriter) statements(body []ast.Stmt) {
	for i, s := range body {
		r.descend(s)
		body[i] = r.statement(s)
		r.depth--
	}
}

func (r *rewriter) statement(s ast.Stmt) ast.Stmt {
	switch s := s.(type) {
	case *ast.AssignStmt:
		return r.assignment(s)
	case *ast.FuncDefStmt:
		target := s.Name.Func
		if target == nil {
			target = placed(s, &ast.AttrGetExpr{Object: s.Name.Receiver, Key: placed(s, &ast.StringExpr{Value: s.Name.Method})})
			s.Func.ParList.Names = slices.Insert(s.Func.ParList.Names, 0, "self")
		}
		return r.assignment(placed(s, &ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{s.Func}}))
	case *ast.LocalAssignStmt:
		if len(s.Names) == 1 && len(s.Exprs) == 1 && is[*ast.FunctionExpr](s.Exprs[0]) {
			r.declare(s, s.Names...) // the function can call itself
			r.expressions(s.Exprs)
		} else {
			r.expressions(s.Exprs)
			r.declare(s, s.Names...)
		}
	case *ast.FuncCallStmt:
		r.expression(&s.Expr)
	case *ast.DoBlockStmt:
		r.block(s, s.Stmts)
	case *ast.WhileStmt:
		r.expression(&s.Condition)
		r.block(s, s.Stmts)
	case *ast.RepeatStmt:
		outer := len(r.locals)
		r.statements(s.Stmts)
		r.expression(&s.Condition)
		r.forget(outer)
	case *ast.IfStmt:
		r.expression(&s.Condition)
		r.block(s, s.Then)
		r.block(s, s.Else)
	case *ast.NumberForStmt:
		for _, bound := range []*ast.Expr{&s.Init, &s.Limit, &s.Step} {
			if r.expression(bound); *bound != nil && !is[*ast.NumberExpr](*bound) && !is[*ast.UnaryLenOpExpr](*bound) {
				*bound = call(s, boundIntrinsic, *bound)
			}
		}
		r.block(s, s.Stmts, s.Name)
	case *ast.GenericForStmt:
		r.expressions(s.Exprs)
		r.block(s, s.Stmts, s.Names...)
	case *ast.ReturnStmt:
		r.expressions(s.Exprs)
	case *ast.GotoStmt, *ast.LabelStmt:
		reject(s, "Lua 5.1 has no goto")
	}
	return s
}

// assignment rewrites one with several targets or values as single ones from temporaries, the last target first.
func (r *rewriter) assignment(s *ast.AssignStmt) ast.Stmt {
	r.expressions(s.Lhs)
	r.expressions(s.Rhs)
	if len(s.Lhs) == 1 && len(s.Rhs) == 1 {
		return r.store(s, s.Lhs[0], s.Rhs[0])
	}
	var before, after []ast.Stmt
	hold := func(name string, e *ast.Expr) {
		before = append(before, placed(s, &ast.LocalAssignStmt{Names: []string{name}, Exprs: []ast.Expr{*e}}))
		*e = variable(s, name)
	}
	values := placed(s, &ast.LocalAssignStmt{Exprs: s.Rhs})
	for i, target := range s.Lhs {
		name := "(" + strconv.Itoa(i) + ")"
		if element, ok := target.(*ast.AttrGetExpr); ok {
			hold(name+"table", &element.Object)
			hold(name+"key", &element.Key)
		}
		values.Names = append(values.Names, name)
		after = append(after, r.store(s, target, variable(s, name)))
	}
	slices.Reverse(after)
	return placed(s, &ast.DoBlockStmt{Stmts: slices.Concat(before, []ast.Stmt{values}, after)})
}

func (r *rewriter) store(at ast.Stmt, target, v ast.Expr) ast.Stmt {
	switch target := target.(type) {
	case *ast.AttrGetExpr:
		return callStatement(at, storeIntrinsic, target.Object, target.Key, v)
	case *ast.IdentExpr:
		if r.visible[target.Value] == 0 {
			return callStatement(at, globalIntrinsic, v)
		}
	}
	return placed(at, &ast.AssignStmt{Lhs: []ast.Expr{target}, Rhs: []ast.Expr{v}})
}

func (r *rewriter) expressions(list []ast.Expr) {
	for i := range list {
		r.expression(&list[i])
	}
}

func (r *rewriter) expression(slot *ast.Expr) {
	if *slot == nil {
		return
	}
	r.descend(*slot)
	switch e := (*slot).(type) {
	case *ast.NumberExpr:
		n, ok := parseNumber(e.Value)
		if !ok {
			reject(e, "malformed number near '"+e.Value+"'")
		}
		e.Value = strconv.FormatFloat(n, 'e', -1, 64) // the compiler would take 010 for octal
		r.constant(e, e.Value)
	case *ast.StringExpr:
		r.constant(e, e.Value)
	case *ast.IdentExpr:
		if r.visible[e.Value] == 0 {
			r.constant(e, e.Value)
			r.fn.usesArg = r.fn.usesArg || e.Value == "arg"
		}
	case *ast.AttrGetExpr:
		r.pair(&e.Object, &e.Key)
	case *ast.TableExpr:
		*slot = r.constructor(e)
	case *ast.FuncCallExpr:
		r.constant(e, e.Method)
		r.pair(&e.Func, &e.Receiver)
		r.expressions(e.Args)
	case *ast.StringConcatOpExpr:
		operands := []ast.Expr{e.Lhs, e.Rhs}
		for rest, ok := e.Rhs.(*ast.StringConcatOpExpr); ok; rest, ok = rest.Rhs.(*ast.StringConcatOpExpr) {
			operands = append(operands[:len(operands)-1], rest.Lhs, rest.Rhs)
		}
		r.expressions(operands)
		*slot = call(e, concatIntrinsic, operands...)
	case *ast.LogicalOpExpr:
		r.pair(&e.Lhs, &e.Rhs)
	case *ast.RelationalOpExpr:
		r.pair(&e.Lhs, &e.Rhs)
	case *ast.ArithmeticOpExpr:
		if r.pair(&e.Lhs, &e.Rhs); e.Operator == "%" {
			*slot = call(e, moduloIntrinsic, e.Lhs, e.Rhs)
		}
	case *ast.UnaryMinusOpExpr:
		r.expression(&e.Expr)
	case *ast.UnaryNotOpExpr:
		r.expression(&e.Expr)
	case *ast.UnaryLenOpExpr:
		r.expression(&e.Expr)
	case *ast.FunctionExpr:
		r.function(e, true)
	}
	r.depth--
}

func (r *rewriter) pair(a, b *ast.Expr) {
	r.expression(a)
	r.expression(b)
}

// constructor leaves alone one whose size is plain to see, and whose keys cannot be numbers.
func (r *rewriter) constructor(t *ast.TableExpr) ast.Expr {
	plain := true
	for i, f := range t.Fields {
		r.pair(&f.Key, &f.Value)
		switch {
		case f.Key != nil:
			single(f.Value)
			if !is[*ast.StringExpr](f.Key) {
				f.Key, plain = call(f.Key, keyIntrinsic, f.Key), false
			}
		case i == len(t.Fields)-1 && (is[*ast.Comma3Expr](f.Value) || is[*ast.FuncCallExpr](f.Value)):
			plain = false
		}
	}
	if plain {
		return t
	}
	return call(t, tableIntrinsic, t)
}

func is[T ast.Expr](e ast.Expr) bool {
	_, ok := e.(T)
	return ok
}

// single makes an expression give exactly one value.
func single(e ast.Expr) {
	switch e := e.(type) {
	case *ast.FuncCallExpr:
		e.AdjustRet = true
	case *ast.Comma3Expr:
		e.AdjustRet = true
	}
}

func placed[T ast.PositionHolder](at ast.PositionHolder, node T) T {
	node.SetLine(at.Line())
	node.SetLastLine(at.LastLine())
	return node
}

func variable(at ast.PositionHolder, name string) ast.Expr {
	return placed(at, &ast.IdentExpr{Value: name})
}

func call(at ast.PositionHolder, intrinsic string, args ...ast.Expr) *ast.FuncCallExpr {
	single(args[len(args)-1])
	return placed(at, &ast.FuncCallExpr{Func: variable(at, intrinsic), Args: args, AdjustRet: true})
}

func callStatement(at ast.PositionHolder, intrinsic string, args ...ast.Expr) ast.Stmt {
	e := call(at, intrinsic, args...)
	e.AdjustRet = false
	return placed(at, &ast.FuncCallStmt{Expr: e})
}
