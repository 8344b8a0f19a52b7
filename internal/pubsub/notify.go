package pubsub

import (
	"errors"
	"strconv"
	"strings"

	"github.com/ember/ember/internal/event"
)

// Classes is a value of notify-keyspace-events: which events are announced, and on which channels.
type Classes uint32

const (
	// letters has one letter for each bit of Classes, in the order in which Redis prints them.
	letters = "g$lshzxetdanocKEm"

	everyType Classes = 1<<11 - 1 // "A": the letters up to a
	belowK    Classes = 1<<14 - 1 // not printed beside an "A"
)

func class(letter byte) Classes {
	if i := strings.IndexByte(letters, letter); i >= 0 {
		return 1 << i
	}
	return 0
}

// ParseClasses reads letters such as "KEA". Its error is worded for CONFIG SET.
func ParseClasses(s string) (Classes, error) {
	var c Classes
	for _, letter := range []byte(s) {
		switch {
		case letter == 'A':
			c |= everyType
		case class(letter) != 0:
			c |= class(letter)
		case strings.IndexByte("STIV", letter) >= 0:
			return 0, errors.New("the subkey classes S, T, I and V are not supported")
		default:
			return 0, errors.New("Invalid event class character. Use 'Ag$lshzxeKEtmdnocaSTIV'.")
		}
	}
	return c, nil
}

// String returns the letters as CONFIG GET shows them.
func (c Classes) String() string {
	var s []byte
	if c&everyType == everyType {
		s, c = append(s, 'A'), c&^belowK
	}
	for i := range len(letters) {
		if c&(1<<i) != 0 {
			s = append(s, letters[i])
		}
	}
	return string(s)
}

// Has reports whether op is of a class that is announced.
func (c Classes) Has(op event.Op) bool { return c&class(op.Class()) != 0 }

// Announce publishes the keyspace notifications for e that c asks for.
func (h *Hub) Announce(c Classes, e event.Event) {
	if !c.Has(e.Op) {
		return
	}
	db := strconv.Itoa(int(e.DB))
	if c&class('K') != 0 {
		h.Publish(Channel, "__keyspace@"+db+"__:"+e.Key, e.Op.String())
	}
	if c&class('E') != 0 {
		h.Publish(Channel, "__keyevent@"+db+"__:"+e.Op.String(), e.Key)
	}
}
