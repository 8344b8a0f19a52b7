package ember

import "encoding/json"

// A Codec turns a cache's values into strings and back. It must be safe for concurrent use.
type Codec[V any] interface {
	Encode(value V) (string, error)
	Decode(text string) (V, error)
}

// defaultCodec passes strings and bytes through, and is JSON for all else.
func defaultCodec[V any]() Codec[V] {
	if codec, ok := any(rawCodec[string]{}).(Codec[V]); ok {
		return codec
	}
	if codec, ok := any(rawCodec[[]byte]{}).(Codec[V]); ok {
		return codec
	}
	return jsonCodec[V]{}
}

type rawCodec[V string | []byte] struct{}

func (rawCodec[V]) Encode(value V) (string, error) { return string(value), nil }
func (rawCodec[V]) Decode(text string) (V, error)  { return V(text), nil }

type jsonCodec[V any] struct{}

func (jsonCodec[V]) Encode(value V) (string, error) {
	text, err := json.Marshal(value)
	return string(text), err
}

func (jsonCodec[V]) Decode(text string) (value V, err error) {
	err = json.Unmarshal([]byte(text), &value)
	return value, err
}
