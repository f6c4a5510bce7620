import { createRoot } from "react-dom/client";
import { App } from "./app/app.tsx";
import { embeddedSuite, Report } from "./app/report.tsx";
import { watchAddressForToken } from "./data/token.ts";
import "./styles.css";

const suite = embeddedSuite();
if (!suite) watchAddressForToken();
createRoot(document.getElementById("root")!).render(suite ? <Report suite={suite} /> : <App />);
