#!/usr/bin/env node
import { bundleLoader } from "./system/bundles";

bundleLoader(__dirname, require)("./cli-main.js");
