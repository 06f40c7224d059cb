import { testEveryPoint } from "./scenarios";

testEveryPoint("ENOSPC");
