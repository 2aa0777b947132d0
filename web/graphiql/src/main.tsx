import { GraphiQL } from "graphiql";
import { createRoot } from "react-dom/client";
import { exampleTabs } from "./example-tabs";
import { storage } from "./storage";
import { reloadOnNewToken, takeTokenHeaders } from "./token";
import { transport } from "./transport";
import { getWorker } from "./workers";
import "./page.css";

Object.assign(globalThis, { MonacoEnvironment: { getWorker } });

const container = document.getElementById("graphiql");
if (!container) throw new Error("The page has no #graphiql element.");

const headers = takeTokenHeaders();
reloadOnNewToken();

// Tabs are stored without their headers, so the default reaches every tab and no old token hides a new one.
createRoot(container).render(
  <GraphiQL
    brand="Larder"
    transport={transport}
    storage={storage}
    defaultTabs={exampleTabs}
    defaultHeaders={headers}
    defaultEditorToolsVisibility="headers"
    shouldPersistHeaders={false}
    showPersistHeadersSettings={false}
  />,
);
