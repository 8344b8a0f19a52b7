package script

import (
	"errors"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ember/ember/internal/resp"
)

// What scripts compute is held to Redis by testdata/scripting.txt. Here is what Redis cannot be asked: the limits.

// A testHost answers every command with its last word, and halts a script at some poll.
type testHost struct{ pollsLeft int }

var errStopped = errors.New("stopped")

func (*testHost) Call(args []string, _ bool) []byte {
	var w resp.Writer
	w.Bulk(args[len(args)-1])
	return w.Buf
}

func (*testHost) Permits([]string) (bool, error) { return true, nil }

func (*testHost) Log(int, string) {}

func (h *testHost) Poll() error {
	if h.pollsLeft--; h.pollsLeft < 0 {
		return errStopped
	}
	return nil
}

const testLimit = 4 << 20

func newTestVM() *VM {
	vm := New("8.8.0", 1)
	vm.limit, vm.functionCredit = testLimit, testLimit
	return vm
}

// evalFor returns a script's reply on one line, or its error, allowing it some polls.
func evalFor(vm *VM, polls int, source string, args ...string) string {
	s, err := Compile(source)
	var out resp.Writer
	if err == nil {
		err = vm.Eval(vm.Prepare(s), Call{Name: "test", Args: args, Host: &testHost{polls}, Out: &out})
	}
	if err != nil {
		return "-" + err.Error()
	}
	reply, err := resp.NewReader(strings.NewReader(string(out.Buf))).Read()
	if err != nil {
		return "malformed: " + err.Error()
	}
	return reply.String()
}

func eval(vm *VM, source string, args ...string) string { return evalFor(vm, 1<<20, source, args...) }

func TestGreedyScriptsAreHalted(t *testing.T) {
	vm := newTestVM()
	const big = "local big, t = ('x'):rep(1e5), {} "
	for _, source := range []string{
		"return ('x'):rep(2^40)",
		"local s = 'x' while true do s = s .. s end",
		"local t = {} for i = 1, 1e9 do t[i] = i end",
		"local t = {} for i = 1, 1e9 do t[-i] = 1 t[-i] = nil end",
		"local t while true do t = {t} end",
		"local t while true do t = {next = t} end",
		"local f while true do local g = f f = function() return g end end",
		"setmetatable({}, {})[6e7] = 1",
		"local t = {} t[6e7] = 1 setmetatable(t, {})",
		"local all = {} for i = 1, 1e9 do all[i] = {('x'):rep(7000):byte(1, -1)} end",
		"local all = {} local function f(...) all[#all + 1] = arg end while true do f(('x'):rep(7000):byte(1, -1)) end",
		"local all = {} for i = 1, 1e9 do all[i] = coroutine.create(function() end) end",
		"local all = {} for i = 1, 1e9 do all[i] = loadstring('return 1') end",
		"local all = {} for i = 1, 1e9 do all[i] = cjson.new() end",
		"local t = {} for i = 1, 60 do t = {t, t} end return t",
		"local t = {} for i = 1, 60 do t = {t, t} end return cjson.encode(t)",
		"local t = {} for i = 1, 15 do t = {t, t, t, t, t, t} end return cmsgpack.pack(t)",
		"return cjson.decode('[' .. ('{\"a\":1},'):rep(1e5) .. '1]')",
		"return cmsgpack.unpack('\\221\\255\\255\\255\\255' .. ('\\128'):rep(1e6))",
		"while true do pcall(string.rep, 'x', 2^30) end",
		big + "for i = 1, 1e3 do t[i] = big end return table.concat(t)",
		big + "for i = 1, 1e3 do t[i] = big end return t",
		big + "for i = 1, 1e3 do t[i] = big end return string.format(('%s'):rep(1e3), unpack(t))",
		big + "for i = 1, 1e3 do t[i] = big end return struct.pack(('s'):rep(1e3), unpack(t))",
		big + "for i = 1, 1e3 do t[i] = big end return redis.call('echo', unpack(t))",
		big + "return big:gsub('.', big)",
		big + "local function f() return (big:rep(2):gsub('.$', f)) end return f()",
		big + "for i = 1, 1e9 do t[i] = big:sub(i) end",
		big + "for i = 1, 1e9 do t[big .. i] = true end",
		big + "for i = 1, 1e9 do t[i] = big:upper():gmatch('x') end",
		big + "for i = 1, 1e9 do t[i] = redis.call('echo', big) end",
		big + "for i = 1, 1e9 do t[i] = coroutine.wrap(function(s) coroutine.yield() end) t[i](big .. i) end",
		big + "local function f(...) f(big .. '!', ...) end f()",
	} {
		got := eval(vm, source)
		require.Contains(t, got[:min(len(got), 200)], "memory that a script may hold", source)
		require.Equal(t, ":1", eval(vm, "return 1"))
	}
}

func TestGarbageDoesNotCount(t *testing.T) {
	vm := newTestVM()
	require.Equal(t, ":50000", eval(vm, "local s = '' for i = 1, 5000 do s = s .. '0123456789' end return #s"))
	require.Equal(t, ":1", eval(vm, "for i = 1, 1e5 do local t = {i} end return 1"))
	require.Equal(t, ":1000", eval(vm, "local s, t = ('x'):rep(1e6), {} for i = 1, 1000 do t[i] = s end return #t"))
}

func TestLargeIndexTakesNoRoom(t *testing.T) {
	vm := New("8.8.0", 1)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	require.Equal(t, "[:1 :2 :3]", eval(vm, "local a, b, c = {}, {[6e7] = 2}, {} a[6e7] = 1 table.insert(c, 6e7, 3) return {a[6e7], b[6e7], c[6e7]}"))
	runtime.ReadMemStats(&after)
	require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1<<20))
}

func TestDepthIsAnError(t *testing.T) {
	vm := New("8.8.0", 1)
	for source, want := range map[string]string{
		"local function f() return 1 + f() end f()":                                             "stack overflow",
		"local function f(...) return 1 + f(1, ...) end f()":                                    "stack overflow",
		"local function f() assert(pcall(f)) end f()":                                           "stack overflow",
		"local function f() coroutine.wrap(f)() end f()":                                        "stack overflow",
		"local function f() ('x'):gsub('x', f) end f()":                                         "stack overflow",
		"local t = setmetatable({}, {__index = function(t, k) return t[k] + 1 end}) return t.x": "stack overflow",
		"local t = {} setmetatable(t, {__index = t}) return t.x":                                "loop in gettable",
		"local t = {} setmetatable(t, {__newindex = t}) t.x = 1":                                "loop in settable",
		"local t = {} t[1] = t return t":                                                        "reached lua stack limit",
		"local t = {} t.map = t return t":                                                       "reached lua stack limit",
		"cjson.encode_max_depth(2^30) local t = {} t[1] = t return cjson.encode(t)":             "excessive nesting",
		"cjson.decode_max_depth(2^30) return cjson.decode(('['):rep(1e6))":                      "too many nested",
		"return cmsgpack.unpack(('\\145'):rep(1e6))":                                            "stack overflow",
		"return ('a'):rep(1e5):match(('a?'):rep(1e5))":                                          "pattern too complex",
		"return " + strings.Repeat("{", 1e4) + strings.Repeat("}", 1e4):                         "too many syntax levels",
		"return 1" + strings.Repeat("+x", 1e4):                                                  "too many syntax levels",
		"return x" + strings.Repeat("..x", 1e4):                                                 "register overflow",
		strings.Repeat("do ", 1e4) + strings.Repeat("end ", 1e4):                                "too many syntax levels",
		strings.Repeat(" ", maxSource+1):                                                        "longer than 4 MB",
	} {
		require.Contains(t, eval(vm, source), want, source[:min(len(source), 100)])
	}
}

func TestEndlessScriptsCanBeHalted(t *testing.T) {
	vm := newTestVM()
	for _, source := range []string{
		"while true do end",
		"local function f() return f() end f()",
		"while true do pcall(function() while true do end end) end",
		"local function spin() while true do end end while true do xpcall(spin, spin) end",
		"while true do coroutine.resume(coroutine.create(function() while true do end end)) end",
		"return ('a'):rep(100):match(('a*'):rep(100) .. 'b')",
		"return ('a'):rep(1e5):find('.-.-.-b')",
		"return ('('):rep(1e6):find('%b()')",
		"table.insert({}, -2^31, 1)",
		"return load(math.random)",
	} {
		require.Contains(t, evalFor(vm, 100, source), "-stopped", source)
		require.Equal(t, ":1", eval(vm, "return 1"))
	}
}

func TestNothingLeaks(t *testing.T) {
	vm := newTestVM()
	const look = `
		local seen, n = {}, 0
		local function visit(t)
			if type(t) ~= 'table' or seen[t] then return end
			seen[t] = true
			visit(getmetatable(t))
			for _, v in pairs(t) do n = n + 1 visit(v) end
		end
		visit(_G) visit(getmetatable(''))
		return {n, cjson.encode(1/3), redis.call('echo', 'x'), true, type(string.rep)}`
	before := eval(vm, look)
	require.Equal(t, ":0", eval(vm, `
		cjson.encode_number_precision(2) cjson.decode_array_with_array_mt(true) redis.setresp(3)
		local seen, changed = {[KEYS] = true, [ARGV] = true}, 0
		local function visit(t)
			if type(t) ~= 'table' or seen[t] then return end
			seen[t] = true
			for _, change in ipairs{
				function() t.new = 1 end, function() t[next(t)] = nil end, function() t[1], t[2] = 1, 2 end,
				function() function t:new() end end, function() rawset(t, 'new', 1) end, function() table.insert(t, 1) end,
				function() setmetatable(t, nil) end, function() setmetatable({}, {__newindex = t}).new = 1 end,
				function() redis = nil end, function() function pairs() end end, loadstring('type = nil'),
			} do
				if pcall(change) then changed = changed + 1 end
			end
			visit(getmetatable(t))
			for _, v in pairs(t) do visit(v) end
		end
		visit(_G) visit(getmetatable('')) visit(getmetatable(cjson.decode('[]')))
		KEYS[1] = 'left'
		return changed`))
	require.Equal(t, before, eval(vm, look))

	const seeded = "math.randomseed(1) math.random() return 1"
	eval(vm, seeded)
	first := eval(vm, "return math.random(1e9)")
	eval(vm, seeded)
	require.NotEqual(t, first, eval(vm, "return math.random(1e9)"))
}

func TestFunctionsCannotHoardAcrossCalls(t *testing.T) {
	vm, host := newTestVM(), &testHost{1 << 20}
	functions, err := vm.Load("#!lua name=a\nlocal kept = {} redis.register_function('f', function(_, args) kept[#kept + 1] = args[1] end)", host)
	require.NoError(t, err)
	for i := 0; err == nil && i < 100; i++ {
		err = vm.Call(functions[0], Call{Args: []string{strings.Repeat("x", 100_000)}, Host: host, Out: new(resp.Writer)})
	}
	require.ErrorContains(t, err, "memory that a script may hold")
}

func TestLibrariesShareOneLimit(t *testing.T) {
	const hoard = "#!lua name=a\nlocal kept redis.register_function('f', function() kept = ('x'):rep(1e6) end)"
	const greedyBody = "#!lua name=a\nlocal kept = ('x'):rep(1e6) redis.register_function('f', function() return kept end)"
	for _, source := range []string{hoard, greedyBody} {
		vm, host := newTestVM(), &testHost{1 << 20}
		add := func() error {
			functions, err := vm.Load(source, host)
			if err != nil {
				return err
			}
			return vm.Call(functions[0], Call{Host: host, Out: new(resp.Writer)})
		}
		for range 4 {
			require.NoError(t, add())
		}
		require.ErrorContains(t, errors.Join(add(), add()), "The variables of every library count")
		require.Equal(t, ":3000000", eval(vm, "return #('x'):rep(3e6)"))

		vm.Keep(nil)
		require.NoError(t, add())
	}
}

// Tables, with their sparse indexes, are compared with a model that has only string keys.
func TestTablesAgainstModel(t *testing.T) {
	require.Equal(t, `"ok"`, eval(New("8.8.0", 1), `
		for seed = 1, 100 do
			math.randomseed(seed)
			local t, model = {}, {}
			for step = 1, 100 do
				local i, v = math.random(0, 12), math.random(3) > 1 and step or nil
				t[i], model['k' .. i] = v, v
				if step == seed then setmetatable(t, {}) elseif step == 2 * seed then setmetatable(t, nil) end
				local n = 0
				for k, v in pairs(t) do assert(model['k' .. k] == v and t[k] == v) n = n + 1 end
				for _ in pairs(model) do n = n - 1 end
				assert(n == 0 and (#t == 0 or t[#t]) and not t[#t + 1], seed)
			end
			for k in pairs(t) do t[k] = nil end
			assert(not next(t))
		end
		return 'ok'`))
}

func requireNoBug(t *testing.T, reply string) {
	t.Helper()
	require.NotContains(t, reply, "runtime error")
	require.NotContains(t, reply, "malformed: ")
}

// fuzzArgument feeds a script that must return 1, or fail with an error of its own.
func fuzzArgument(f *testing.F, source string, seeds ...[2]string) {
	for _, seed := range seeds {
		f.Add(seed[0], seed[1])
	}
	vm := newTestVM()
	f.Fuzz(func(t *testing.T, a, b string) {
		reply := evalFor(vm, 200, source, a, b)
		requireNoBug(t, reply)
		require.NotContains(t, reply, "assertion failed")
	})
}

func FuzzScript(f *testing.F) {
	f.Add("#!lua flags=no-writes\nlocal t = {[2] = 1, ...} t[1], t.x = 1 .. 2, 3 % 2 for i = 1, #t do end return t")
	f.Add("#!lua name=a\nredis.register_function{function_name='f', callback=function() end, flags={'no-writes'}}")
	vm := newTestVM()
	f.Fuzz(func(t *testing.T, source string) {
		requireNoBug(t, evalFor(vm, 20, source))
		if _, err := LibraryName(source); err == nil {
			if _, err := vm.Load(source, &testHost{20}); err != nil {
				requireNoBug(t, err.Error())
			}
		}
		require.Equal(t, ":1", eval(vm, "return 1"))
	})
}

func FuzzJSON(f *testing.F) {
	fuzzArgument(f, `assert(cjson.decode(cjson.encode(ARGV[2])) == ARGV[2])
		local text = cjson.encode(cjson.decode(ARGV[1])) assert(pcall(cjson.decode, text))`,
		[2]string{`{"a":[1,-2.5e3,null,true,"\ud83d\ude00\n"],"b":{}}`, "\x00\x7f\"/"})
}

func FuzzMessagePack(f *testing.F) {
	fuzzArgument(f, `assert(cmsgpack.unpack(cmsgpack.pack(ARGV[2])) == ARGV[2])
		local n = tonumber(ARGV[2]) assert(n ~= n or cmsgpack.unpack(cmsgpack.pack(n)) == n)
		cmsgpack.pack(cmsgpack.unpack(ARGV[1]))`,
		[2]string{"\x93\x01\x81\xa1a\xcb\x00\x00\x00\x00\x00\x00\x00\x01\xd1\xff\x00", "-129"})
}

func FuzzStruct(f *testing.F) {
	fuzzArgument(f, "pcall(struct.size, ARGV[1]) return struct.pack(ARGV[1], struct.unpack(ARGV[1], ARGV[2]))",
		[2]string{">!4 b i3 Bc0 s x d", strings.Repeat("\x01\x00", 20)})
}

func FuzzPattern(f *testing.F) {
	fuzzArgument(f, `local s, p = ARGV[1], ARGV[2]
		assert(s:gsub(p, '%0') == s)
		local first, last = s:find(p) assert(not first or first <= last + 1 and last <= #s)
		for _ in s:gmatch(p) do end return s:gsub(p, s)`,
		[2]string{"f(a(b)) k=v", "^(%a+)%b()%s*()%f[%w][^%]=-]-=%1?.$"})
}

func FuzzFormat(f *testing.F) {
	fuzzArgument(f, "return string.format(ARGV[1], ARGV[2], ARGV[2], ARGV[2])", [2]string{"%-5.2f %#x %q%%", "0x1p4"})
}
