// One process runs every test, so that they share two servers.
import "./audits.ts";
import "./apollo.ts";
import "./urql.ts";
import "./relay.ts";
import "./streams.ts";
import "./docs.ts";
