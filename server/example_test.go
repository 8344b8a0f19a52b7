package server_test

import (
	"bufio"
	"context"
	"fmt"
	"log"

	"github.com/ember/ember"
	"github.com/ember/ember/server"
)

func ExampleServer_Dial() {
	store := ember.New()
	defer store.Close()
	srv := server.New(store)
	defer srv.Close()

	conn, err := srv.Dial(context.Background(), "", "")
	if err != nil {
		log.Fatal(err)
	}
	_, _ = fmt.Fprintln(conn, "SET greeting hello")
	reply, _, _ := bufio.NewReader(conn).ReadLine()
	fmt.Println(string(reply))
	fmt.Println(store.Get("greeting"))
	// Output:
	// +OK
	// hello <nil>
}
