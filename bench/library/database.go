package main

import (
	"strings"
	"sync"
)

// product is the value that every contender caches: about 500 bytes encoded.
type product struct {
	ID          int64
	Version     int64
	Title       string
	Description string
	Tags        []string
	Pictures    []string
	Price       int64
	OnSale      bool
}

var description = strings.Repeat("Brewed in open vats. ", 16)

// database has a product for every id and takes no time, so that a miss costs only what the cache adds.
type database struct {
	versions sync.Map // of the ids that were written
	pauses   sync.Map // a func() by id
}

func (db *database) read(id int64) *product {
	p := &product{
		ID: id, Version: db.version(id), Title: "Light soy sauce, 500 ml", Description: description, Price: 1680, OnSale: true,
		Tags:     []string{"soy", "sauce", "pantry"},
		Pictures: []string{"https://example.com/pictures/soy-front.jpg", "https://example.com/pictures/soy-back.jpg"},
	}
	if pause, ok := db.pauses.LoadAndDelete(id); ok {
		pause.(func())()
	}
	return p
}

func (db *database) version(id int64) int64 {
	stored, _ := db.versions.Load(id)
	version, _ := stored.(int64)
	return version
}

// write changes a product. Each has one writer.
func (db *database) write(id int64) { db.versions.Store(id, db.version(id)+1) }

// duringNextRead calls pause once the product has been read, and before the reader has it.
func (db *database) duringNextRead(id int64, pause func()) { db.pauses.Store(id, pause) }
