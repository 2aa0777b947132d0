package text_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/larder/larder/internal/fault"
	"github.com/larder/larder/internal/text"
)

func TestKeyFoldsCaseAndCompositionOnly(t *testing.T) {
	for _, same := range [][2]string{{"Tofu", " tOFU\u3000"}, {"caf\u00e9", "CAFE\u0301"}, {"Straße", "STRASSE"}, {"ΟΔΟΣ", "οδος"}} {
		require.Equal(t, text.Key(same[0]), text.Key(same[1]))
		require.Equal(t, same[:1], text.Distinct(same[:]))
	}
	distinct := []string{"cafe", "café", "🍅", "🍆", "soy sauce", "soysauce", strings.Repeat("汤", text.MaxName)}
	require.Equal(t, distinct, text.Distinct(distinct))
	for _, name := range []string{"", " ", "two\nlines", "nul\x00", "\xff", strings.Repeat("汤", text.MaxName+1)} {
		require.Empty(t, text.Key(name), name)
	}
}

func TestURLMustBeHTTP(t *testing.T) {
	passes := func(address string) bool {
		form := text.Input()
		form.URL("url", &address)
		return form.Err() == nil
	}
	for _, address := range []string{"https://example.com/豆腐.png?a=1#b", "HTTP://example.com", " http://example.com:8080 "} {
		require.True(t, passes(address), address)
	}
	for _, address := range []string{
		"", "javascript:alert(1)", "data:text/html,hi", "//example.com", "/a.png", "http://", "http://:80", "http:example.com",
		"https://example.com/#\n.", "https://example.com/\xff", "https://example.com/" + strings.Repeat("a", 2048),
	} {
		require.False(t, passes(address), address)
	}
}

func TestFormNamesEachBadField(t *testing.T) {
	form := text.Input()
	require.Equal(t, " 🍅汤", form.Required("fits", " 🍅汤", 3))
	form.Range("fits", 9, 1, 9)
	require.NoError(t, form.Err())

	form.Text("long", "四个汉字", 3)
	form.Text("nul", "\x00", 3)
	form.Required("blank", "\u3000", 3)
	form.Range("count", 0, 1, 9)
	text.Each(form, "tags", []string{"tofu", ""}, 2, form.Name)
	text.Each(form, "many", []string{"", "", ""}, 2, form.Name)

	refusals, err := fault.Split(form.Err())
	require.NoError(t, err)
	var fields []string
	for _, refusal := range refusals {
		fields = append(fields, strings.Join(refusal.Field, "/"))
	}
	require.Equal(t, []string{"input/long", "input/nul", "input/blank", "input/count", "input/tags/1", "input/many"}, fields)
}
