// Only Relay's compiler reads this file. The tests import what it generates.
import { graphql } from "relay-runtime";

graphql`query operationsFeedQuery($first: Int!) { feed(first: $first) { nodes { id title author { handle } } } }`;
graphql`query operationsNodeQuery($id: ID!) { node(id: $id) { ... on Author { bio } } }`;
graphql`mutation operationsSetBioMutation($bio: String!) { updateProfile(input: { bio: $bio }) { author { id bio } } }`;
graphql`subscription operationsStockSubscription($skuId: ID!) { stockChanged(skuId: $skuId) { available } }`;
