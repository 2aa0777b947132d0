package feeds

import (
	"encoding/binary"
	"slices"
)

// pack writes numbers as varints.
func pack(numbers ...int64) []byte {
	packed := make([]byte, 0, 4*len(numbers))
	for _, n := range numbers {
		packed = binary.AppendVarint(packed, n)
	}
	return packed
}

// unpack reads varints, up to the first that is malformed.
func unpack(packed []byte) (numbers []int64) {
	for {
		n, width := binary.Varint(packed)
		if width <= 0 {
			return numbers
		}
		numbers, packed = append(numbers, n), packed[width:]
	}
}

// novel returns the candidates that are not known, in order and once each.
func novel(candidates, known []int64) []int64 {
	wanted := make(map[int64]bool, len(candidates))
	for _, n := range candidates {
		wanted[n] = true
	}
	for _, n := range known {
		delete(wanted, n)
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(n int64) bool {
		keep := wanted[n]
		delete(wanted, n)
		return !keep
	})
}

// last returns at most n numbers from the end.
func last(numbers []int64, n int) []int64 { return numbers[max(0, len(numbers)-n):] }
