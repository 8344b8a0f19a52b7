package ember

import (
	"github.com/ember/ember/internal/bitmap"
	"github.com/ember/ember/internal/engine"
	"github.com/ember/ember/internal/event"
)

// readText runs fn on the string at key, which is empty unless found.
func (c Commands) readText(key string, fn func(text bitmap.Source, found bool)) error {
	return c.read(key, func(v engine.View) error {
		text, found, err := v.Text(key)
		if err == nil {
			fn(text, found)
		}
		return err
	})
}

// clampRange turns an inclusive range, whose negative ends count back from n,
// into one from start up to end within 0 to n. As in Redis, an end that lies
// before the string is taken as its first place.
func clampRange(first, last, n int64) (start, end int64) {
	if first < 0 {
		first = max(first+n, 0)
	}
	if last < 0 {
		last = max(last+n, 0)
	}
	end = min(last, n-1) + 1
	return min(first, end), end
}

// inverted reports whether a range counts back from the end and is empty, which clampRange could hide.
func inverted(first, last int64) bool { return last < first && first < 0 }

// GetRange returns the bytes of the string at key from start to end, both
// included. Negative ones count back from the end, where -1 is the last byte.
// The range is cut to fit the string, and an absent key is "".
func (c Commands) GetRange(key string, start, end int64) (part string, err error) {
	err = c.readText(key, func(text bitmap.Source, _ bool) {
		if !inverted(start, end) {
			from, to := clampRange(start, end, int64(text.Len()))
			part = text.Slice(int(from), int(to))
		}
	})
	return part, err
}

var errNegativeOffset = invalid("the offset is negative", "ERR offset is out of range")

// SetRange overwrites the string at key from a byte offset on, padding it with
// zeros if it is shorter, and returns its length. An empty value changes and creates nothing.
func (c Commands) SetRange(key string, offset int64, value string) (length int, err error) {
	if offset < 0 {
		return 0, errNegativeOffset
	}
	err = c.write(key, func(e *engine.Edit) error {
		s, err := e.OpenStringToAdd(key, len(value))
		if err != nil {
			return err
		}
		if value != "" {
			if offset > engine.MaxString-int64(len(value)) {
				return ErrTooLarge
			}
			s.Write(int(offset), value)
			s.Notify(event.SetRange)
		}
		length = s.Text().Len()
		return nil
	})
	return length, err
}

// Append adds value to the end of the string at key, creating it if needed, and returns its length.
func (c Commands) Append(key, value string) (length int, err error) {
	err = c.write(key, func(e *engine.Edit) error {
		s, err := e.OpenStringToAdd(key, len(value))
		if err != nil {
			return err
		}
		end := s.Text().Len()
		switch {
		case len(value) > engine.MaxString-end:
			return ErrTooLarge
		case s.Exists():
			s.Write(end, value)
		default:
			e.UpdateString(key, value, engine.Plain)
		}
		e.Notify(event.Append, key)
		length = end + len(value)
		return nil
	})
	return length, err
}
