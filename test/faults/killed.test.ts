import { testEveryPoint } from "./scenarios";

testEveryPoint("KILL");
