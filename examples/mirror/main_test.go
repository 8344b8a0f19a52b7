package main

func Example() {
	main()
	// Output:
	// fire:  [guide intro]
	// drill: []
}
