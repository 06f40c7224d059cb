import { testEveryPoint } from "./scenarios";

testEveryPoint("EIO");
