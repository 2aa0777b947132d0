package cache

import "reflect"

// heapBytes estimates the memory that v refers to, not counting v itself.
func heapBytes(v reflect.Value) int {
	total := 0
	switch v.Kind() {
	case reflect.String:
		total = allocation(v.Len())
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			total = allocation(int(v.Elem().Type().Size())) + heapBytes(v.Elem())
		}
	case reflect.Slice:
		total = allocation(v.Cap() * int(v.Type().Elem().Size()))
		fallthrough
	case reflect.Array:
		if v.Type().Elem().Kind() > reflect.Complex128 { // The kinds up to there refer to nothing.
			for i := range v.Len() {
				total += heapBytes(v.Index(i))
			}
		}
	case reflect.Struct:
		for i := range v.NumField() {
			total += heapBytes(v.Field(i))
		}
	case reflect.Map:
		total = 2 * v.Len() * int(v.Type().Key().Size()+v.Type().Elem().Size())
		for pair := v.MapRange(); pair.Next(); {
			total += heapBytes(pair.Key()) + heapBytes(pair.Value())
		}
	default:
	}
	return total
}

// allocation rounds a size up about as the allocator's size classes do.
func allocation(size int) int { return (size + size/16 + 7) &^ 7 }
