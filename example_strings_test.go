package ember_test

import (
	"fmt"
	"time"

	"github.com/ember/ember"
)

// One bit for each day on which a user logged in.
func ExampleCommands_SetBit() {
	store := ember.New()
	defer store.Close()

	const today = 364
	for _, day := range []int64{1, 350, 351, today} {
		_, _ = store.SetBit("logins:ada", day, true)
	}
	first, _ := store.BitPos("logins:ada", true)
	lately, _ := store.BitCountRange("logins:ada", ember.Bits(today-13, today))
	fmt.Println("first on day", first, "and", lately, "times in the last 14 days")
	// Output: first on day 1 and 2 times in the last 14 days
}

// One bitmap for each day, with a bit for each user.
func ExampleCommands_BitOp() {
	store := ember.New()
	defer store.Close()

	_, _ = store.SetBit("monday", 7, true)
	_, _ = store.SetBit("monday", 90_000_000, true)
	_, _ = store.SetBit("tuesday", 90_000_000, true)

	_, _ = store.BitOp(ember.BitAnd, "both", "monday", "tuesday")
	fmt.Println(store.BitCount("both"))
	// Output: 1 <nil>
}

func ExampleCommands_BitField() {
	store := ember.New()
	defer store.Close()

	lives := ember.BitField{Offset: 0, Width: 4, Overflow: ember.OverflowSat}
	coins := ember.BitField{Offset: 4, Width: 12, Overflow: ember.OverflowFail}
	results, _ := store.BitField("player", lives.IncrBy(20), coins.IncrBy(-1), coins.Get())
	fmt.Println(results)
	// Output: [{15 true} {0 false} {0 true}]
}

func ExampleCommands_PFAdd() {
	store := ember.New()
	defer store.Close()

	_, _ = store.PFAdd("visitors:monday", "ada", "bo", "cy")
	_, _ = store.PFAdd("visitors:tuesday", "cy", "di")
	fmt.Println(store.PFCount("visitors:monday", "visitors:tuesday"))
	// Output: 4 <nil>
}

// At most two requests in the minute that starts with the first.
func ExampleCommands_IncrEx() {
	store := ember.New()
	defer store.Close()

	limit := ember.IncrOptions[int64]{
		Max:             new(int64(2)),
		Expiry:          ember.In(time.Minute),
		OnlyFirstExpiry: true,
	}
	for range 3 {
		_, added, _ := store.IncrEx("requests:ada", 1, limit)
		fmt.Println("allowed:", added > 0)
	}
	// Output:
	// allowed: true
	// allowed: true
	// allowed: false
}

func ExampleCommands_IncrExFloat() {
	store := ember.New()
	defer store.Close()

	full := ember.IncrOptions[float64]{Max: new(1.0), Saturate: true}
	fmt.Println(store.IncrExFloat("charge", 0.7, full))
	fmt.Println(store.IncrExFloat("charge", 0.7, full))
	// Output:
	// 0.7 0.7 <nil>
	// 1 0.3 <nil>
}

func ExampleCommands_LCS() {
	store := ember.New()
	defer store.Close()

	_ = store.MSet(map[string]string{"old": "kitten", "new": "sitting"})
	fmt.Println(store.LCS("old", "new"))
	fmt.Println(store.LCSIdx("old", "new", 2))
	// Output:
	// ittn <nil>
	// [{1 1 3}] 4 <nil>
}
