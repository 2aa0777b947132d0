package seed

import "strings"

var (
	givenNames = strings.Fields("Mei Oliver Priya Tomás Hana Kenji Zoë Sam Amara Luca 小雨 阿明")
	kitchens   = []string{"Cooks", "at Home", "Bakes", "on a Budget", "after Work", "的厨房"}
	bios       = []string{"Weeknight dinners, mostly.", "Learning my grandmother's recipes.", "每周更新三道家常菜。"}

	brands  = []string{"Hillside", "Golden Wok", "Harbour", "Green Basket", "Old Mill"}
	pitches = []string{"Packed on the day it is picked.", "Keep cool once opened.", "A staple for stir-fries and soups."}

	categories = strings.Fields("breakfast lunch dinner soup salad noodles dessert baking snack drink vegetarian festive")
	foods      = strings.Fields("chicken pork beef shrimp tofu egg mushroom tomato potato cabbage carrot ginger garlic scallion spinach pumpkin rice lentils aubergine chilli")
	amounts    = []string{"1 tbsp", "2 tbsp", "100 g", "250 g", "a handful", "to taste"}
	titles     = []string{"Stir-fried %s with %s", "Ten-minute %s and %s", "Braised %s with %s", "Steamed %s over %s", "One-pot %s and %s", "Slow soup of %s and %s"}
	summaries  = []string{
		"Hard to get wrong, even the first time.", "Made for a bowl of plain rice.", "On the table twenty minutes after work.",
		"Better still on the second day.", "少油少盐，全家都爱吃。",
	}
	// A cookbook takes one from each stage.
	steps = [][]string{
		{"Rinse and cut into even pieces.", "Season and leave for ten minutes.", "洗净切块，沥干水分。"},
		{"Fry over a high heat until browned.", "Simmer, covered, for twenty minutes.", "Steam until just tender."},
		{"Taste, and serve hot.", "Rest for a minute, then serve.", "撒上葱花即可。"},
	}
)
