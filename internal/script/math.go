package script

import "math"

func (vm *VM) mathModule() *table {
	functions := map[string]builtin{
		"max": extreme(func(a, b float64) bool { return a > b }), "min": extreme(func(a, b float64) bool { return a < b }),
		"random": random, "randomseed": seedRandom,
		"ldexp": func(vm *VM) int { return vm.give(num(math.Ldexp(vm.number(1), vm.integer(2)))) },
		"frexp": func(vm *VM) int {
			fraction, exponent := math.Frexp(vm.number(1))
			return vm.give(num(fraction), num(exponent))
		},
		"modf": func(vm *VM) int {
			whole, fraction := math.Modf(vm.number(1))
			if math.IsInf(whole, 0) {
				fraction = math.Copysign(0, whole)
			}
			return vm.give(num(whole), num(fraction))
		},
	}
	for name, f := range map[string]func(float64) float64{
		"abs": math.Abs, "acos": math.Acos, "asin": math.Asin, "atan": math.Atan, "ceil": math.Ceil, "cos": math.Cos,
		"cosh": math.Cosh, "exp": math.Exp, "floor": math.Floor, "log": math.Log, "log10": log10, "sin": math.Sin,
		"sinh": math.Sinh, "sqrt": math.Sqrt, "tan": math.Tan, "tanh": math.Tanh,
		"deg": func(x float64) float64 { return x / (math.Pi / 180) }, "rad": func(x float64) float64 { return x * (math.Pi / 180) },
	} {
		functions[name] = func(vm *VM) int { return vm.give(num(f(vm.number(1)))) }
	}
	for name, f := range map[string]func(a, b float64) float64{"atan2": math.Atan2, "fmod": math.Mod, "mod": math.Mod, "pow": math.Pow} {
		functions[name] = func(vm *VM) int { return vm.give(num(f(vm.number(1), vm.number(2)))) }
	}
	return vm.module(functions, map[string]value{"huge": num(math.Inf(1)), "pi": num(math.Pi)})
}

// log10 is exact for powers of ten, as C's is and Go's is not: scripts count digits with it.
func log10(x float64) float64 {
	log := math.Log10(x)
	if whole := math.Round(log); math.Abs(whole) < 400 && math.Pow10(int(whole)) == x {
		return whole
	}
	return log
}

func extreme(beats func(a, b float64) bool) builtin {
	return func(vm *VM) int {
		best := vm.number(1)
		for i := 2; i <= vm.count(); i++ {
			if n := vm.number(i); beats(n, best) {
				best = n
			}
		}
		return vm.give(num(best))
	}
}

// A rand48 is the generator of POSIX's lrand48, which Redis uses so that a seed gives the same numbers everywhere.
type rand48 uint64

func newRand48(seed uint32) rand48 { return rand48(seed)<<16 | 0x330e }

func (r *rand48) fraction() float64 {
	*r = (*r*0x5deece66d + 0xb) & (1<<48 - 1)
	return float64(*r>>17%math.MaxInt32) / math.MaxInt32
}

func seedRandom(vm *VM) int {
	vm.seeded = new(newRand48(uint32(truncate(vm.number(1)))))
	return 0
}

func random(vm *VM) int {
	source := &vm.random
	if vm.seeded != nil {
		source = vm.seeded
	}
	r, low := source.fraction(), 1
	switch vm.count() {
	case 0:
		return vm.give(num(r))
	case 1:
	case 2:
		low = vm.integer(1)
	default:
		return vm.fail("wrong number of arguments")
	}
	high := vm.integer(vm.count())
	vm.require(low <= high, vm.count(), "interval is empty")
	return vm.give(num(math.Floor(r*(float64(high)-float64(low)+1)) + float64(low)))
}
