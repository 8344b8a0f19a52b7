package datadir

import (
	"encoding/binary"
	"errors"
	"io/fs"

	"github.com/ember/ember/internal/record"
)

// A manifest lists the files that make up a store. On disk it is one frame,
// whose seq is 1, whose aux is base, and whose body is the entries.
type manifest struct {
	store   uint64
	base    uint64  // the last transaction that the snapshot holds
	entries []entry // the snapshot, if there is one, and then one log or more, oldest first
}

// An entry describes one file, in the 36 bytes that encoding/binary gives it.
type entry struct {
	Kind   record.Kind
	Number uint64
	Nonce  uint64
	Extent record.Extent // the part that is known to be synced
	Sealed uint32        // 1 if the file ends there, else 0
}

func (m manifest) identity(e entry) record.Identity {
	return record.Identity{Kind: e.Kind, Store: m.store, Number: e.Number, Nonce: e.Nonce}
}

// snapshot returns the snapshot's entry, or the zero entry.
func (m manifest) snapshot() entry {
	if m.entries[0].Kind == record.Snapshot {
		return m.entries[0]
	}
	return entry{}
}

func (m manifest) logs() []entry {
	if m.entries[0].Kind == record.Snapshot {
		return m.entries[1:]
	}
	return m.entries
}

func (m manifest) newest() *entry { return &m.entries[len(m.entries)-1] }

func (m manifest) wellFormed() bool {
	if len(m.entries) == 0 || len(m.logs()) == 0 {
		return false
	}
	var number uint64
	for _, e := range m.logs() {
		if e.Kind != record.Log || e.Number <= number || e.Extent.Size < record.HeaderSize || e.Sealed > 1 {
			return false
		}
		number = e.Number
	}
	return true
}

func (p place) readManifest() (m manifest, err error) {
	f, err := record.Open(p.fs.Open, p.join(manifestName))
	if err != nil {
		return m, err
	}
	defer f.Close()
	if f.ID.Kind != record.Manifest {
		return m, f.Damage(0, "this is not a manifest")
	}
	rd, err := record.NewReader(f, 0)
	if err != nil {
		return m, err
	}
	fr, body, ok, err := rd.Whole(record.HeaderSize)
	if err != nil {
		return m, err
	}
	if !ok || fr.End() != rd.Size() {
		return m, f.Damage(record.HeaderSize, "the manifest fails its checksum")
	}
	m = manifest{store: f.ID.Store, base: fr.Aux, entries: make([]entry, len(body)/binary.Size(entry{}))}
	if n, err := binary.Decode(body, binary.LittleEndian, m.entries); err != nil || n != len(body) || !m.wellFormed() {
		return manifest{}, f.Damage(record.HeaderSize, "the manifest is malformed")
	}
	return m, nil
}

// draftManifest writes and syncs m under a name that counts for nothing.
func (p place) draftManifest(m manifest) error {
	body, err := binary.Append(nil, binary.LittleEndian, m.entries)
	if err != nil {
		return err
	}
	if err := p.fs.Remove(p.join(draftName)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	f, err := record.Create(p.fs, p.join(draftName), record.Identity{Kind: record.Manifest, Store: m.store, Nonce: record.Random()})
	if err != nil {
		return err
	}
	if _, err = f.WriteFrame(record.HeaderSize, 1, m.base, body); err == nil {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// publishManifest puts the draft in force. After an error, either manifest may be the one that a restart finds.
func (p place) publishManifest() error {
	// The names that the draft lists must be durable before its own is.
	if err := p.fs.SyncDir(p.dir); err != nil {
		return err
	}
	if err := p.fs.Rename(p.join(draftName), p.join(manifestName)); err != nil {
		return err
	}
	return p.fs.SyncDir(p.dir)
}

func (p place) writeManifest(m manifest) error {
	if err := p.draftManifest(m); err != nil {
		return err
	}
	return p.publishManifest()
}
