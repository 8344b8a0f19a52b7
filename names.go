package ember

import (
	"fmt"
	"strings"
)

// A naming gives the values of a setting, from 0 up, the words by which flags and files name them.
type naming[T ~uint8] struct {
	what  string
	words []string
}

func (n naming[T]) marshal(value T) ([]byte, error) {
	if int(value) >= len(n.words) {
		return nil, badOption(fmt.Sprintf("no such %s: %d", n.what, uint8(value)))
	}
	return []byte(n.words[value]), nil
}

func (n naming[T]) check(value T) error {
	_, err := n.marshal(value)
	return err
}

func (n naming[T]) text(value T) string {
	word, err := n.marshal(value)
	if err != nil {
		return fmt.Sprintf("%T(%d)", value, uint8(value))
	}
	return string(word)
}

func (n naming[T]) unmarshal(value *T, text []byte) error {
	for i, word := range n.words {
		if strings.EqualFold(strings.TrimSpace(string(text)), word) {
			*value = T(i)
			return nil
		}
	}
	return badOption(fmt.Sprintf("%s %q is none of %s", n.what, text, strings.Join(n.words, ", ")))
}
