const feed = `# Welcome to Larder. Press play, or Ctrl-Enter.
# Ctrl-Space suggests fields.
# The book icon opens the schema.
query Feed {
  feed(first: 5) {
    nodes {
      id
      title
      author {
        handle
        name
      }
      # The products that the recipe recommends.
      skus {
        id
        title
        price {
          amount
          currency
        }
        stock {
          available
        }
      }
    }
    # Next page: pass endCursor as "after".
    pageInfo {
      hasNextPage
      endCursor
    }
  }
}
`;

const signIn = `# Run Register once, and SignIn from then on.
# Put the token in each tab's Headers pane:
#   {"Authorization": "Bearer <token>"}
# or open /graphiql#token=<token> to fill them all.
mutation SignIn {
  signIn(input: { handle: "newcook", password: "pick your own" }) {
    ...Session
  }
}

mutation Register {
  register(
    input: { handle: "newcook", password: "pick your own", name: "New Cook" }
  ) {
    ...Session
  }
}

fragment Session on SessionPayload {
  token
  viewer {
    author {
      id
      handle
    }
  }
  userErrors {
    code
    field
    message
  }
}
`;

const cart = `# Needs a token in Headers: see the SignIn tab.
query Cart {
  cart {
    ...Contents
  }
}

# The cookbook's author becomes the referrer.
mutation AddToCart {
  addToCart(
    input: { lines: [{ skuId: "sku_1", quantity: 3, cookbookId: "cookbook_1" }] }
  ) {
    cart {
      ...Contents
    }
    userErrors {
      code
      field
      message
    }
  }
}

fragment Contents on Cart {
  lines {
    sku {
      title
    }
    quantity
    freeQuantity
    status
    subtotal {
      amount
    }
    referrer {
      handle
    }
  }
  total {
    amount
    currency
  }
}
`;

const publish = `# Needs a token in Headers: see the SignIn tab.
# Products are matched by the foods' tags.
# Then run Feed to see it at the top.
mutation Publish {
  createCookbook(
    input: {
      title: "Five-minute sesame noodles"
      category: "lunch"
      foods: [
        { name: "dried noodles", amount: "100 g", tag: "noodles" }
        { name: "light soy sauce", amount: "1 tbsp", tag: "soy" }
        { name: "sesame oil", amount: "2 tsp", tag: "sesame-oil" }
      ]
      steps: [
        { text: "Boil the noodles for 4 minutes and drain them." }
        { text: "Toss with the soy sauce and sesame oil." }
      ]
    }
  ) {
    cookbook {
      id
      title
      skus {
        title
      }
    }
    userErrors {
      code
      field
      message
    }
  }
}
`;

/** The tabs of a first visit. Each takes its title from its first operation. */
export const exampleTabs = [feed, signIn, cart, publish].map((query) => ({ query }));
